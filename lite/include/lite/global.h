// The parts of the C++ API that belong to the process and not to one network.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "macro.h"
#include "network.h"

namespace lite {

/// The version of MegEngine Lite whose interface this is.
LITE_API void get_version(int& major, int& minor, int& patch);

/// Lines at this level or above go to stderr. It starts at ERROR.
LITE_API void set_log_level(LiteLogLevel level);
LITE_API LiteLogLevel get_log_level();

/// For LITE_CPU, the number of cores.
LITE_API size_t get_device_count(LiteDeviceType device_type);
/// Frees the plans and working memory of every network that is not running.
LITE_API void try_coalesce_all_free_memory();

using DecryptionFunc = std::function<std::vector<uint8_t>(const void* data, size_t size,
                                                          const std::vector<uint8_t>& key)>;

/// Throws if the name is taken.
LITE_API bool register_decryption_and_key(const std::string& name, const DecryptionFunc& decrypt,
                                          const std::vector<uint8_t>& key);
/// An empty function or key leaves that part as it is. Throws if the name is unknown.
LITE_API bool update_decryption_or_key(const std::string& name, const DecryptionFunc& decrypt,
                                       const std::vector<uint8_t>& key);

/// A value of any copyable type.
class LiteAny {
 public:
  LiteAny() = default;
  template <class T>
  LiteAny(T value) : value_(std::make_shared<T>(std::move(value))), type_(&typeid(T)) {}

  /// Whether the value is a T.
  template <class T>
  bool try_cast() const {
    return *type_ == typeid(T);
  }

  template <class T>
  T safe_cast() const {
    if (!try_cast<T>()) throw std::invalid_argument("the LiteAny holds another type");
    return *static_cast<const T*>(value_.get());
  }

 private:
  std::shared_ptr<const void> value_;
  const std::type_info* type_ = &typeid(void);
};

/// Reads the info of a packed model into the network's settings; false refuses the model. `more`
/// takes the integers "device_id" and "number_threads", and the bools "enable_inplace_model" and
/// "use_tensorrt".
using ParseInfoFunc = std::function<bool(
    const void* info, size_t size, const std::string& model_name, Config& config, NetworkIO& io,
    std::unordered_map<std::string, LiteAny>& more, std::string& extra_info)>;

/// Throws if the name is taken.
LITE_API bool register_parse_info_func(const std::string& name, const ParseInfoFunc& parse);

/// Reads the choices that LITE_ALGO_PROFILE made earlier; a missing or damaged file has none. With
/// `always_sync`, each new choice is written to the file at once.
LITE_API void set_persistent_cache(const std::string& path, bool always_sync = false);
/// Adds the choices of this process to the file.
LITE_API void dump_persistent_cache(const std::string& path);

// These are for vendors' hardware, and throw "not supported".
LITE_API void set_loader_lib_path(const std::string& path);
LITE_API void set_tensor_rt_cache(const std::string& path);
LITE_API void dump_tensor_rt_cache();
LITE_API bool register_memory_pair(void* virtual_address, void* physical_address, size_t length,
                                   LiteDeviceType device, LiteBackend backend = LITE_DEFAULT);
LITE_API bool clear_memory_pair(void* virtual_address, void* physical_address,
                                LiteDeviceType device, LiteBackend backend = LITE_DEFAULT);
LITE_API void* lookup_physic_ptr(void* virtual_address, LiteDeviceType device, LiteBackend backend);

}  // namespace lite
