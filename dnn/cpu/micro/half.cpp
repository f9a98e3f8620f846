// Conversions between float16 and float32.

#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {
namespace {

constexpr hn::Rebind<hwy::float16_t, Tag> kHalfTag;

/// The last, partial vector goes through the stack.
template <class From, class To, class Convert>
HWY_INLINE void convert_all(const From* x, To* y, int64_t count, const Convert& convert) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) convert(x + i, y + i);
  if (i == count) return;
  From from[kLanes] = {};
  To to[kLanes];
  std::memcpy(from, x + i, (count - i) * sizeof(From));
  convert(from, to);
  std::memcpy(y + i, to, (count - i) * sizeof(To));
}

}  // namespace

void widen_halves(const uint16_t* x, float* y, int64_t count) {
  convert_all(x, y, count, [](const uint16_t* from, float* to) WRENLITE_INLINE_LAMBDA {
    const auto halves = hn::LoadU(kHalfTag, reinterpret_cast<const hwy::float16_t*>(from));
    hn::StoreU(hn::PromoteTo(kTag, halves), kTag, to);
  });
}

void narrow_to_halves(const float* x, uint16_t* y, int64_t count) {
  convert_all(x, y, count, [](const float* from, uint16_t* to) WRENLITE_INLINE_LAMBDA {
    hn::StoreU(hn::DemoteTo(kHalfTag, hn::LoadU(kTag, from)), kHalfTag,
               reinterpret_cast<hwy::float16_t*>(to));
  });
}

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
