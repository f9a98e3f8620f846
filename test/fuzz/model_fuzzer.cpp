// Fuzzes models of every format and container. A test case is just the file.

#include <cstring>

#include "formats/mge/import.h"
#include "formats/onnx/import.h"
#include "lite/src/hooks.h"
#include "lite/src/packed_model.h"
#include "test/fuzz/custom_operators.h"
#include "test/fuzz/exercise.h"
#include "test/fuzz/mutators.h"
#include "test/fuzz/temporary_folder.h"
#include "test/support/wren_versions.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace wrenlite::fuzz {
namespace {

std::string mutate_model(std::string_view model, std::string_view donor, Dice& dice);

/// A part that changes is stored without its cipher.
std::string mutate_packed(std::string_view file, std::string_view donor, Dice& dice) {
  PackedModel parts = read_packed(as_bytes(file));
  const auto decrypted = [](Bytes stored, std::string& cipher) {
    return std::string(as_text(Plaintext(stored, std::exchange(cipher, "NONE")).bytes()));
  };
  std::string changed;
  if (dice.one_in(4)) {
    const std::string model = decrypted(parts.model, parts.header.model_decryption_method);
    changed = mutate_model(model, dice.one_in(2) ? donor : model, dice);
    parts.model = as_bytes(changed);
  } else if (dice.one_in(4)) {
    changed = mutate_bytes(std::string(as_text(parts.algo_policy)));
    parts.algo_policy = as_bytes(changed);
  } else {
    changed = mutate_bytes(decrypted(parts.info, parts.header.info_decryption_method));
    parts.info = as_bytes(changed);
  }
  return std::string(as_text(as_bytes(write_packed(parts))));
}

std::string mutate_model(std::string_view model, std::string_view donor, Dice& dice) {
  const auto same_format = [&](auto recognizes) {
    return recognizes(as_bytes(donor)) ? donor : model;
  };
  for (int attempt = 0; attempt < 3 && !dice.one_in(10); ++attempt) {
    try {
      if (is_packed(as_bytes(model))) return mutate_packed(model, donor, dice);
      if (formats::mge::recognizes(as_bytes(model)) && !dice.one_in(4)) {
        return mutate_mge(model, same_format(formats::mge::recognizes), dice);
      }
      if (formats::onnx::recognizes(as_bytes(model)) && !dice.one_in(3)) {
        return mutate_onnx(model, same_format(formats::onnx::recognizes), dice);
      }
      return mutate_graph(model, donor, dice);
    } catch (const std::exception&) {
    }
  }
  std::string bytes(model);
  if (!dice.one_in(10)) test::remove_checksums(std::as_writable_bytes(std::span(bytes)));
  return mutate_bytes(std::move(bytes));
}

size_t mutate_into(uint8_t* target, size_t capacity, std::string_view model, std::string_view donor,
                   unsigned seed) {
  Dice dice(seed);
  std::string result = mutate_model(model, donor, dice);
  while (dice.one_in(3)) result = mutate_model(result, result, dice);
  return result.copy(reinterpret_cast<char*>(target), capacity);
}

std::string_view text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

std::string mutate_bytes(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

}  // namespace wrenlite::fuzz

using namespace wrenlite::fuzz;

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  register_custom_operators();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const TemporaryFolder folder;
  // libFuzzer's own limits are far higher, so it reports whatever does not heed these.
  exercise(text(data, size), {.seconds = 0.1,
                              .memory_bytes = 4 << 20,
                              .input_bytes = 1 << 20,
                              .path = folder.path + "/model"});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  return mutate_into(data, capacity, text(data, size), text(data, size), seed);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* result, size_t capacity,
                                            unsigned seed) {
  return mutate_into(result, capacity, text(data, size), text(donor, donor_size), seed);
}
