// Fuzzes load_and_run's reader of numpy arrays.

#include "lite/load_and_run/npy.h"
#include "test/fuzz/dice.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

using namespace wrenlite;

namespace {

/// A well-formed file of any version, type, order and shape, which need not suit its length.
std::string any_file(fuzz::Dice& dice) {
  const int64_t width = int64_t{1} << dice.below(5);
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': (", dice.pick(std::string_view("<>|=")),
      dice.pick(std::string_view("fiubV")), width, dice.one_in(2) ? "True" : "False");
  uint64_t bytes = width;
  for (int64_t rank = dice.below(10); rank > 0; --rank) {
    const int64_t extent = dice.one_in(8) ? dice.integer(0) : dice.below(4);
    header += fmt::format("{}, ", extent);
    bytes *= extent;
  }
  header += "), }\n";
  const auto version = static_cast<char>(1 + dice.below(3));
  std::string file = std::string("\x93NUMPY") + version + '\0';
  for (int i = 0; i < (version == 1 ? 2 : 4); ++i)
    file += static_cast<char>(header.size() >> 8 * i);
  return file + header + std::string(bytes % 2048, static_cast<char>(dice.below(256)));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  if (tool::is_npy(file)) tool::read_npy(file).to_doubles();
  return 0;
} catch (const Error&) {
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  fuzz::Dice dice(seed);
  if (!dice.one_in(4)) return LLVMFuzzerMutate(data, size, capacity);
  return any_file(dice).copy(reinterpret_cast<char*>(data), capacity);
}
