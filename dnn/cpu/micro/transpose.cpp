#include "dnn/cpu/micro/elements/arrays.h"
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

/// The reverse, for pixels that lie Pitch apart and have up to that many channels. Returns the rows
/// done, which leave out the last pixel if a gap would be read after it.
template <int Pitch>
int64_t deinterleave(const float* x, Target y, int64_t rows, int64_t columns) {
  int64_t i = 0;
  for (; i + kLanes + (columns < Pitch ? 1 : 0) <= rows; i += kLanes) {
    Vec planes[3];
    if constexpr (Pitch == 2) {
      hn::LoadInterleaved2(kTag, x + i * 2, planes[0], planes[1]);
    } else {
      hn::LoadInterleaved3(kTag, x + i * 3, planes[0], planes[1], planes[2]);
    }
    unrolled<Pitch>([&](auto p) WRENLITE_INLINE_LAMBDA {
      if (p < columns) hn::StoreU(planes[p], kTag, y.data + p * y.pitch + i);
    });
  }
  return i;
}

/// A vector whose 16-byte blocks come from every Nth row, where N elements make a block.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* from, int64_t pitch) {
  if constexpr (sizeof(hn::Vec<D>) == 16) {
    return load_bytes(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + hn::MaxLanes(half) * pitch, pitch),
                       load_blocks(half, from, pitch));
  }
}

/// Takes as many rows at a time as D has lanes, and 16 bytes of each. The last rows and columns
/// overlap the ones before them.
template <class D>
HWY_NOINLINE void transpose_blocks(const MoveArgs& given) {
  constexpr int64_t kBytes = sizeof(hn::TFromD<D>);
  constexpr int kSide = 16 / kBytes;
  constexpr int64_t kRows = hn::MaxLanes(D());
  const D d;
  const MoveArgs args = given;
  const auto transpose_block = [&](int64_t row, int64_t column) WRENLITE_INLINE_LAMBDA {
    const std::byte* from = args.x.data + row * args.x.pitch + column * kBytes;
    hn::Vec<D> v[kSide];
    unrolled<kSide>([&](auto i) WRENLITE_INLINE_LAMBDA {
      v[i] = load_blocks(d, from + i * args.x.pitch, args.x.pitch);
    });
    // log2(kSide) perfect shuffles transpose each block.
    unrolled<__builtin_ctz(kSide)>([&](auto) WRENLITE_INLINE_LAMBDA {
      hn::Vec<D> mixed[kSide];
      unrolled<kSide / 2>([&](auto i) WRENLITE_INLINE_LAMBDA {
        mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
      });
      unrolled<kSide>([&](auto i) WRENLITE_INLINE_LAMBDA { v[i] = mixed[i]; });
    });
    std::byte* to = args.y.data + column * args.y.pitch + row * kBytes;
    unrolled<kSide>([&](auto i)
                        WRENLITE_INLINE_LAMBDA { store_bytes(v[i], to + i * args.y.pitch); });
  };
  // A group of columns is one cache line of x. Rows of y that share a cache set are written no more
  // than 8 at a time, which is its associativity.
  const int64_t group = args.y.pitch % 1024 == 0 ? greatest(kSide, 8) : 64 / kBytes;
  for (int64_t first = 0; first < args.columns; first += group) {
    const int64_t end = least(first + group, args.columns);
    for (int64_t row = 0; row < args.rows; row += kRows) {
      for (int64_t column = first; column < end; column += kSide)
        transpose_block(least(row, args.rows - kRows), least(column, args.columns - kSide));
    }
  }
}

template <class T>
HWY_INLINE void transpose_widely(const MoveArgs& args) {
  using Wide = hn::CappedTag<T, 16>;
  if (args.rows >= hn::MaxLanes(Wide())) return transpose_blocks<Wide>(args);
  if constexpr (sizeof(T) == 4 && kLanes > 8) {
    if (args.rows >= 8) return transpose_blocks<hn::CappedTag<T, 8>>(args);
  }
  transpose_blocks<hn::Full128<T>>(args);
}

}  // namespace

void transpose(Source x, Target y, int64_t rows, int64_t columns) {
  if (rows >= 4 && columns >= 4) {
    return transpose_widely<uint32_t>({{reinterpret_cast<const std::byte*>(x.data), x.pitch * 4},
                                       {reinterpret_cast<std::byte*>(y.data), y.pitch * 4},
                                       rows,
                                       columns});
  }
  if ((rows == 1 && y.pitch == 1) || (columns == 1 && x.pitch == 1))
    return unary({}, x, y, 1, rows * columns);
  int64_t first_row = 0;
  int64_t first_column = 0;
  if (rows == y.pitch && (rows == 2 || rows == 3) && columns > 3) {
    first_column =
        rows == 2 ? interleave<2>(x, y.data, columns) : interleave<3>(x, y.data, columns);
  } else if (x.pitch >= columns && (x.pitch == 2 || x.pitch == 3)) {
    first_row = x.pitch == 2 ? deinterleave<2>(x.data, y, rows, columns)
                             : deinterleave<3>(x.data, y, rows, columns);
  }
  // The longer axis makes the inner loop.
  if (rows > columns) {
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = first_row; row < rows; ++row) move_one(x, y, row, column);
    }
    return;
  }
  for (int64_t row = first_row; row < rows; ++row) {
    for (int64_t column = first_column; column < columns; ++column) move_one(x, y, row, column);
  }
}

void transpose_elements(const MoveArgs& args, int64_t element_bytes) {
  visit_unsigned(element_bytes,
                 [&]<class T>() WRENLITE_INLINE_LAMBDA { transpose_widely<T>(args); });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
