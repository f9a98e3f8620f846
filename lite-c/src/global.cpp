#include "lite/global.h"

#include "lite-c/global_c.h"
#include "lite-c/src/convert.h"
#include "lite-c/src/guard.h"
#include "lite-c/wrenlite_c.h"
#include "ops/math/random.h"

using namespace wrenlite::c;

namespace {

lite::DecryptionFunc wrap(LiteDecryptionFunc decrypt) {
  if (decrypt == nullptr) return nullptr;
  return [decrypt](const void* data, size_t size, const std::vector<uint8_t>& key) {
    const size_t plain_size = decrypt(data, size, key.data(), key.size(), nullptr);
    wrenlite::require(static_cast<ptrdiff_t>(plain_size) > 0, "the function gave a size of {}",
                      static_cast<ptrdiff_t>(plain_size));
    std::vector<uint8_t> plain(plain_size);
    decrypt(data, size, key.data(), key.size(), plain.data());
    return plain;
  };
}

lite::ParseInfoFunc wrap(LiteParseInfoFunc parse) {
  return [parse](const void* info, size_t size, const std::string& model_name, lite::Config& config,
                 lite::NetworkIO& io, std::unordered_map<std::string, lite::LiteAny>& more,
                 std::string& /*extra_info*/) {
    LiteConfig c_config = to_c(config);
    NetworkIoArrays arrays(io);
    LiteNetworkIO c_io = arrays.view();
    int device_id = config.device_id;
    size_t threads = 1;
    int is_inplace = 0;
    int use_tensorrt = 0;
    if (parse(info, size, model_name.c_str(), &c_config, &c_io, &device_id, &threads, &is_inplace,
              &use_tensorrt) < 0) {
      return false;
    }
    if (device_id != config.device_id) more["device_id"] = device_id;
    more["number_threads"] = uint64_t{threads};
    more["enable_inplace_model"] = is_inplace;
    more["use_tensorrt"] = use_tensorrt;
    config = from_c(c_config);
    io = from_c(c_io);
    return true;
  };
}

std::vector<uint8_t> copy_key(const uint8_t* key, size_t size) {
  return key == nullptr ? std::vector<uint8_t>() : std::vector(key, key + size);
}

}  // namespace

int LITE_get_version(int* major, int* minor, int* patch) {
  return guard([&] {
    lite::get_version(*not_null(major, "major"), *not_null(minor, "minor"),
                      *not_null(patch, "patch"));
  });
}

int LITE_set_log_level(LiteLogLevel level) {
  return guard([&] { lite::set_log_level(level); });
}

int LITE_get_log_level(LiteLogLevel* level) { return guard_result(level, lite::get_log_level); }

int LITE_get_device_count(LiteDeviceType device_type, size_t* count) {
  return guard_result(count, [&] { return lite::get_device_count(device_type); });
}

int LITE_try_coalesce_all_free_memory() { return guard(lite::try_coalesce_all_free_memory); }

int LITE_register_decryption_and_key(const char* name, LiteDecryptionFunc decrypt,
                                     const uint8_t* key, size_t key_size) {
  return guard([&] {
    lite::register_decryption_and_key(not_null(name, "the name"),
                                      wrap(not_null(decrypt, "the function")),
                                      copy_key(key, key_size));
  });
}

int LITE_update_decryption_or_key(const char* name, LiteDecryptionFunc decrypt, const uint8_t* key,
                                  size_t key_size) {
  return guard([&] {
    lite::update_decryption_or_key(not_null(name, "the name"), wrap(decrypt),
                                   copy_key(key, key_size));
  });
}

int LITE_register_parse_info_func(const char* name, LiteParseInfoFunc parse) {
  return guard([&] {
    lite::register_parse_info_func(not_null(name, "the name"),
                                   wrap(not_null(parse, "the function")));
  });
}

int LITE_set_persistent_cache(const char* path, int always_sync) {
  return guard([&] { lite::set_persistent_cache(not_null(path, "the path"), always_sync != 0); });
}

int LITE_dump_persistent_cache(const char* path) {
  return guard([&] { lite::dump_persistent_cache(not_null(path, "the path")); });
}

int LITE_set_loader_lib_path(const char* path) {
  return guard([&] { lite::set_loader_lib_path(not_null(path, "the path")); });
}

int LITE_set_tensor_rt_cache(const char* path) {
  return guard([&] { lite::set_tensor_rt_cache(not_null(path, "the path")); });
}

int LITE_dump_tensor_rt_cache() { return guard(lite::dump_tensor_rt_cache); }

int LITE_register_memory_pair(void* virtual_address, void* physical_address, size_t length,
                              LiteDeviceType device, LiteBackend backend) {
  return guard([&] {
    lite::register_memory_pair(virtual_address, physical_address, length, device, backend);
  });
}

int LITE_clear_memory_pair(void* virtual_address, void* physical_address, LiteDeviceType device,
                           LiteBackend backend) {
  return guard(
      [&] { lite::clear_memory_pair(virtual_address, physical_address, device, backend); });
}

int LITE_lookup_physic_ptr(void* virtual_address, void** physical_address, LiteDeviceType device,
                           LiteBackend backend) {
  return guard_result(physical_address,
                      [&] { return lite::lookup_physic_ptr(virtual_address, device, backend); });
}

int wrenlite_set_seed(uint32_t seed) {
  wrenlite::ops::seed_random_operators(seed);
  return 0;
}
