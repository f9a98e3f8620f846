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

constexpr std::string_view kExif = "Exif\0\0"sv;

/// It is in one of the segments that come before the pixels.
std::string_view tiff_in_jpeg(std::string_view jpeg) {
  constexpr uint8_t kApplication1 = 0xe1;
  constexpr uint8_t kStartOfScan = 0xda;
  for (size_t at = 2;;) {
    // A marker may follow any number of fill bytes, and decoders also pass over stray ones.
    at = jpeg.find_first_not_of('\xff', jpeg.find('\xff', at));
    if (at >= jpeg.size() - 2 || static_cast<uint8_t>(jpeg[at]) == kStartOfScan) return {};
    const auto marker = static_cast<uint8_t>(jpeg[at++]);
    const bool has_no_segment = marker <= 0x01 || (marker >= 0xd0 && marker <= 0xd9);
    if (has_no_segment) continue;
    const size_t length = std::max(integer_at(jpeg, at, 2, true), 2U);
    const std::string_view segment = jpeg.substr(at + 2, length - 2);
    if (marker == kApplication1 && segment.starts_with(kExif)) return segment.substr(kExif.size());
    at += length;
  }
}

/// It is in the chunk eXIf, before or after the pixels. Some writers keep JPEG's prefix there.
std::string_view tiff_in_png(std::string_view png) {
  constexpr size_t kSignatureBytes = 8;
  constexpr size_t kFrameBytes = 12;  // a chunk's length, type and CRC
  for (size_t at = kSignatureBytes; at + kFrameBytes <= png.size();) {
    const std::string_view data = png.substr(at + 8, integer_at(png, at, 4, true));
    if (png.substr(at + 4, 4) == "eXIf")
      return data.substr(data.starts_with(kExif) ? kExif.size() : 0);
    at += kFrameBytes + data.size();
  }
  return {};
}

/// EXIF data is a small TIFF file.
std::string_view find_tiff(std::string_view file) {
  if (file.starts_with("\xff\xd8")) return tiff_in_jpeg(file);
  return file.starts_with("\x89PNG") ? tiff_in_png(file) : std::string_view();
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
