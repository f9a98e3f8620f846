// Copies of elements of any size.

#include "dnn/cpu/micro/elements/arrays.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

template <class D>
HWY_INLINE void fill(D d, const MoveArgs args) {
  using T = hn::TFromD<D>;
  const int64_t last = args.columns - hn::MaxLanes(d) * sizeof(T);
  for (int64_t row = 0; row < args.rows; ++row) {
    T element;
    std::memcpy(&element, args.x.data + row * args.x.pitch, sizeof element);
    const auto v = hn::Set(d, element);
    std::byte* to = args.y.data + row * args.y.pitch;
    for (int64_t i = 0; i < last; i += hn::MaxLanes(d) * sizeof(T)) store_bytes(v, to + i);
    store_bytes(v, to + last);
  }
}

template <int Sources, class D>
HWY_NOINLINE void shuffle_rows(const MoveArgs& given, const Shuffle& shuffle) {
  constexpr bool kIsOfBytes = sizeof(hn::TFromD<D>) == 1;
  const D d;
  const MoveArgs args = given;
  hn::Vec<D> lanes[Sources];
  int64_t offsets[Sources];
  unrolled<Sources>([&](auto s) WRENLITE_INLINE_LAMBDA {
    lanes[s] = resized<hn::TFromD<D>>(hn::LoadU(hn::Rebind<int8_t, D>(), shuffle.picks[s].lanes));
    offsets[s] = shuffle.picks[s].offset;
  });
  const auto shuffle_one = [&](const std::byte* from, std::byte* to) WRENLITE_INLINE_LAMBDA {
    hn::Vec<D> y = hn::Zero(d);
    unrolled<Sources>([&](auto s) WRENLITE_INLINE_LAMBDA {
      const auto source = load_bytes(d, from + offsets[s]);
      if constexpr (kIsOfBytes) {
        y = y | hn::TableLookupBytesOr0(source, lanes[s]);
      } else {
        const auto indices = hn::IndicesFromVec(d, lanes[s] & hn::Set(d, kLanes - 1));
        const auto picked = hn::TableLookupLanes(source, indices);
        y = s == 0 ? picked : hn::IfThenElse(lanes[s] < hn::Zero(d), y, picked);
      }
    });
    store_bytes(y, to);
  };
  // The last period overlaps the one before it.
  const int64_t period = shuffle.period;
  const int64_t last = args.columns - period;
  const int64_t x_step = shuffle.x_step;
  const int64_t y_step = shuffle.y_step;
  for (int64_t row = 0; row < args.rows; ++row) {
    const std::byte* from = args.x.data + row * args.x.pitch;
    std::byte* to = args.y.data + row * args.y.pitch;
    for (int64_t i = 0; i < last; i += period) shuffle_one(from + i * x_step, to + i * y_step);
    shuffle_one(from + last * x_step, to + last * y_step);
  }
}

template <class D>
HWY_INLINE void shuffle_lanes(const MoveArgs& args, const Shuffle& shuffle) {
  switch (shuffle.sources) {
    case 1: return shuffle_rows<1, D>(args, shuffle);
    case 2: return shuffle_rows<2, D>(args, shuffle);
    case 3: return shuffle_rows<3, D>(args, shuffle);
    default: return shuffle_rows<4, D>(args, shuffle);
  }
}

}  // namespace

void copy_rows(const MoveArgs& args) {
  const hn::ScalableTag<uint8_t> d;
  const auto [x, y, rows, columns] = args;
  // The last vector overlaps the one before it.
  const int64_t last = columns - hn::MaxLanes(d);
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte* from = x.data + row * x.pitch;
    std::byte* to = y.data + row * y.pitch;
    for (int64_t i = 0; i < last; i += hn::MaxLanes(d))
      store_bytes(load_bytes(d, from + i), to + i);
    store_bytes(load_bytes(d, from + last), to + last);
  }
}

void fill_rows(const MoveArgs& args, int64_t element_bytes) {
  visit_unsigned(element_bytes, [&]<class T>() WRENLITE_INLINE_LAMBDA {
    if (kLanes > 4 && args.columns < kLanes * 4) return fill(hn::Full128<T>(), args);
    fill(hn::ScalableTag<T>(), args);
  });
}

void shuffle_elements(const MoveArgs& args, const Shuffle& shuffle) {
  // With 16-byte vectors, only bytes are shuffled.
  if constexpr (kLanes > 4) {
    if (shuffle.lane_bytes == 4) return shuffle_lanes<hn::ScalableTag<int32_t>>(args, shuffle);
  }
  shuffle_lanes<hn::Full128<int8_t>>(args, shuffle);
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
