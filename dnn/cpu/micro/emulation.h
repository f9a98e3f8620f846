#pragma once

// Highway 1.0.3's emulation differs from every processor in these operations: it makes infinities
// finite, and is wrong at the ends of the integers. Overloads that are not templates come before
// its own.

#include <hwy/highway.h>

#if HWY_TARGET == HWY_EMU128
namespace hwy::HWY_NAMESPACE {

template <class D, class Combine>
HWY_INLINE Vec<D> combine_lanes(D d, Vec<D> v, const Combine& combine) {
  TFromD<D> result = v.raw[0];
  for (size_t i = 1; i < MaxLanes(d); ++i) result = combine(result, v.raw[i]);
  return Set(d, result);
}

HWY_API Vec128<float> MinOfLanes(ScalableTag<float> d, Vec128<float> v) {
  return combine_lanes(d, v, [](float a, float b) { return HWY_MIN(a, b); });
}

HWY_API Vec128<float> MaxOfLanes(ScalableTag<float> d, Vec128<float> v) {
  return combine_lanes(d, v, [](float a, float b) { return HWY_MAX(a, b); });
}

HWY_API Vec128<double> MaxOfLanes(ScalableTag<double> d, Vec128<double> v) {
  return combine_lanes(d, v, [](double a, double b) { return HWY_MAX(a, b); });
}

HWY_API Vec128<float, 2> DemoteTo(Rebind<float, ScalableTag<double>>, Vec128<double> v) {
  Vec128<float, 2> narrow;
  for (size_t i = 0; i < 2; ++i) narrow.raw[i] = static_cast<float>(v.raw[i]);
  return narrow;
}

HWY_API Vec128<int32_t, 2> DemoteTo(Rebind<int32_t, ScalableTag<double>>, Vec128<double> v) {
  Vec128<int32_t, 2> whole;
  for (size_t i = 0; i < 2; ++i)
    whole.raw[i] = static_cast<int32_t>(HWY_MIN(HWY_MAX(v.raw[i], -0x1p31), 0x1p31 - 1));
  return whole;
}

HWY_API Vec128<int64_t> ConvertTo(ScalableTag<int64_t>, Vec128<double> v) {
  Vec128<int64_t> whole;
  for (size_t i = 0; i < 2; ++i) {
    const double x = v.raw[i];
    whole.raw[i] = x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? static_cast<int64_t>(x) : INT64_MIN;
  }
  return whole;
}

}  // namespace hwy::HWY_NAMESPACE
#endif
