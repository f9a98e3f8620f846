#include "lite/load_and_run/exif.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace wrenlite::tool {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kAsStored = 1;

/// Bytes past the end count as 0, so damaged data leaves the picture as it is.
uint32_t integer_at(std::string_view bytes, size_t offset, size_t size, bool is_big_endian) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[offset + (is_big_endian ? i : size - 1 - i)]);
  }
  return value;
}

/// EXIF data is a small TIFF file in one of the segments that come before the pixels.
std::string_view find_tiff(std::string_view jpeg) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  constexpr char kApplication1 = '\xe1';
  constexpr char kStartOfScan = '\xda';
  if (!jpeg.starts_with("\xff\xd8")) return {};
  for (size_t at = 2;
       at + 4 <= jpeg.size() && jpeg[at] == '\xff' && jpeg[at + 1] != kStartOfScan;) {
    const size_t length = std::max(integer_at(jpeg, at + 2, 2, true), 2U);
    const std::string_view segment = jpeg.substr(at + 4, length - 2);
    if (jpeg[at + 1] == kApplication1 && segment.starts_with(kExif)) {
      return segment.substr(kExif.size());
    }
    at += 2 + length;
  }
  return {};
}

uint32_t find_orientation(std::string_view tiff) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr size_t kEntryBytes = 12;
  const auto read = [&](size_t offset, size_t size) {
    return integer_at(tiff, offset, size, tiff.starts_with("MM"));
  };
  const size_t directory = read(4, 4);
  for (size_t i = 0; i < read(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (read(entry, 2) == kOrientationTag) return read(entry + 8, 2);
  }
  return kAsStored;
}

}  // namespace

Pixels upright(Pixels stored, std::string_view file) {
  const uint32_t orientation = find_orientation(find_tiff(file));
  if (orientation <= kAsStored || orientation > 8) return stored;
  const bool transposes = orientation >= 5;
  const bool reverses_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reverses_rows = orientation >= 3 && orientation <= 7 && orientation != 5;

  Pixels shown{stored.height, stored.width, stored.channels};
  if (transposes) std::swap(shown.height, shown.width);
  shown.values.reserve(stored.values.size());
  for (int64_t y = 0; y < shown.height; ++y) {
    for (int64_t x = 0; x < shown.width; ++x) {
      int64_t row = transposes ? x : y;
      int64_t column = transposes ? y : x;
      if (reverses_rows) row = stored.height - 1 - row;
      if (reverses_columns) column = stored.width - 1 - column;
      const float* pixel = &stored.values[(row * stored.width + column) * stored.channels];
      shown.values.insert(shown.values.end(), pixel, pixel + stored.channels);
    }
  }
  return shown;
}

}  // namespace wrenlite::tool
