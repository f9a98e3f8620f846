#include "lite/load_and_run/decode_picture.h"

#include <stb_image.h>

#include <charconv>
#include <climits>
#include <memory>

#include "dnn/core/error.h"

namespace wrenlite::tool {
namespace {

constexpr int kMax16Bits = 65535;

/// Reads a number of the header, with the comments before it and the one space after it.
int take_header_number(std::string_view& rest) {
  while (!rest.empty() && (std::isspace(static_cast<uint8_t>(rest[0])) || rest[0] == '#')) {
    rest.remove_prefix(rest[0] == '#' ? std::min(rest.find('\n'), rest.size()) : 1);
  }
  int value = 0;
  const size_t digits =
      std::from_chars(rest.data(), rest.data() + rest.size(), value).ptr - rest.data();
  require(value > 0 && value <= kMax16Bits && digits < rest.size(),
          "the picture's header is damaged");
  rest.remove_prefix(digits + 1);
  return value;
}

/// stb reads these too, but neither scales by the maximum nor notices a file that is cut short.
Pixels decode_netpbm(std::string_view file) {
  Pixels pixels{.channels = file[1] == '6' ? 3 : 1};
  file.remove_prefix(2);
  pixels.width = take_header_number(file);
  pixels.height = take_header_number(file);
  const int white = take_header_number(file);
  const int sample_bytes = white > UINT8_MAX ? 2 : 1;
  const int64_t count = int64_t{pixels.height} * pixels.width * pixels.channels;
  require(count * sample_bytes <= std::ssize(file), "the picture is cut short");
  const auto* next = reinterpret_cast<const uint8_t*>(file.data());
  pixels.values.resize(count);
  for (float& value : pixels.values) {
    value = static_cast<float>(sample_bytes == 1 ? next[0] : next[0] << 8 | next[1]) / white;
    next += sample_bytes;
  }
  return pixels;
}

}  // namespace

bool is_netpbm(std::string_view file) { return file.starts_with("P5") || file.starts_with("P6"); }

Pixels decode_picture(std::string_view file) {
  if (is_netpbm(file)) return decode_netpbm(file);
  require(file.size() <= INT_MAX, "a picture must be below 2 GiB");
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  Pixels pixels;
  int stored = 0;
  stbi_info_from_memory(bytes, file.size(), nullptr, nullptr, &stored);
  pixels.channels = stored < 3 ? 1 : 3;
  const std::unique_ptr<uint16_t, void (*)(void*)> samples(
      stbi_load_16_from_memory(bytes, file.size(), &pixels.width, &pixels.height, &stored,
                               pixels.channels),
      stbi_image_free);
  if (!samples) fail("cannot decode the picture: {}", stbi_failure_reason());
  pixels.values.assign(samples.get(),
                       samples.get() + int64_t{pixels.height} * pixels.width * pixels.channels);
  for (float& value : pixels.values) value /= kMax16Bits;
  return pixels;
}

}  // namespace wrenlite::tool
