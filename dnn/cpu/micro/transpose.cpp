#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

/// Moves the element's bits, whatever its type.
HWY_INLINE void move_one(Source x, Target y, int64_t row, int64_t column) {
  std::memcpy(y.data + column * y.pitch + row, x.data + row * x.pitch + column, sizeof(float));
}

/// Two or three planes into packed pixels: channel shuffles, and pictures. Returns the columns
/// done.
template <int Planes>
int64_t interleave(Source x, float* y, int64_t columns) {
  int64_t i = 0;
  for (; i + kLanes <= columns; i += kLanes) {
    const auto plane = [&](int p) { return hn::LoadU(kTag, x.data + p * x.pitch + i); };
    if constexpr (Planes == 2) {
      hn::StoreInterleaved2(plane(0), plane(1), kTag, y + i * 2);
    } else {
      hn::StoreInterleaved3(plane(0), plane(1), plane(2), kTag, y + i * 3);
    }
  }
  return i;
}

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE void transpose_block(Source x, Target y, int64_t row, int64_t column) {
  for (int i = 0; i < 16; ++i) move_one(x, y, row + i / 4, column + i % 4);
}
#else
/// 4 x 4 elements.
HWY_INLINE void transpose_block(Source x, Target y, int64_t row, int64_t column) {
  const hn::Full128<float> quad;
  const auto load = [&](int r) { return hn::LoadU(quad, x.data + (row + r) * x.pitch + column); };
  const auto store = [&](int c, auto v) {
    hn::StoreU(v, quad, y.data + (column + c) * y.pitch + row);
  };
  const auto even_low = hn::InterleaveLower(quad, load(0), load(2));
  const auto even_high = hn::InterleaveUpper(quad, load(0), load(2));
  const auto odd_low = hn::InterleaveLower(quad, load(1), load(3));
  const auto odd_high = hn::InterleaveUpper(quad, load(1), load(3));
  store(0, hn::InterleaveLower(quad, even_low, odd_low));
  store(1, hn::InterleaveUpper(quad, even_low, odd_low));
  store(2, hn::InterleaveLower(quad, even_high, odd_high));
  store(3, hn::InterleaveUpper(quad, even_high, odd_high));
}
#endif

}  // namespace

void transpose(Source x, Target y, int64_t rows, int64_t columns) {
  if (rows < 4 || columns < 4) {
    int64_t done = 0;
    if (rows == 2 && y.pitch == 2) done = interleave<2>(x, y.data, columns);
    if (rows == 3 && y.pitch == 3) done = interleave<3>(x, y.data, columns);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = done; column < columns; ++column) move_one(x, y, row, column);
    }
    return;
  }
  // Bands of one cache line of y. The last blocks overlap the ones before them.
  constexpr int64_t kBand = 16;
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t column = 0; column < columns; column += 4) {
      for (int64_t row = band; row < least(band + kBand, rows); row += 4) {
        transpose_block(x, y, least(row, rows - 4), least(column, columns - 4));
      }
    }
  }
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
