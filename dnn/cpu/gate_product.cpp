#include "dnn/cpu/gate_product.h"

#include <algorithm>
#include <numeric>

namespace wrenlite::dnn::cpu {

GateProduct::GateProduct(const MicroKernels& micro, int64_t hidden, IndexRange gates, Finish finish)
    : micro_(&micro),
      hidden_(hidden),
      gates_(gates),
      finish_(finish),
      panels_(micro, hidden, gates.size() * round_up(hidden, micro.lanes)),
      group_panels_(gates.size() / std::gcd(gates.size(), panels_.width() / micro.lanes)) {}

IndexRange GateProduct::panels_of(int64_t parts, int64_t index) const {
  if (parts == 1) return panels_.all();
  const IndexRange groups = part_of(ceil_div(panels_.count(), group_panels_), parts, index);
  return {std::min(groups.begin * group_panels_, panels_.count()),
          std::min(groups.end * group_panels_, panels_.count())};
}

IndexRange GateProduct::units_of(IndexRange panels) const {
  const int64_t end =
      panels.end == panels_.count() ? hidden_ : panels.end * panels_.width() / gates();
  return {panels.begin == 0 ? 0 : panels.begin * panels_.width() / gates(), end};
}

void GateProduct::pack(const float* weights, float* packed) const {
  const int64_t lanes = micro_->lanes;
  std::fill_n(packed, packed_size(), 0);
  for (int64_t vector = 0; vector < gates() * ceil_div(hidden_, lanes); ++vector) {
    const int64_t unit = vector / gates() * lanes;
    const int64_t row = (first_gate() + vector % gates()) * hidden_ + unit;
    const int64_t panel = vector * lanes / panels_.width();
    micro_->transpose(
        {weights + row * hidden_, hidden_},
        {packed + panels_.offset(panel) + vector * lanes % panels_.width(), panels_.pitch(panel)},
        std::min(lanes, hidden_ - unit), hidden_);
  }
}

void GateProduct::multiply(Source state, int64_t rows, const float* packed, IndexRange panels,
                           bool backwards, Target sums) const {
  if (rows > 2) {
    const GemmRows a{.matrix = state, .depth = hidden_};
    if (!backwards) return panels_.multiply(a, rows, packed, panels, {}, sums);
    for (int64_t panel = panels.end - 1; panel >= panels.begin; --panel) {
      panels_.multiply(a, rows, packed, {panel, panel + 1}, {}, sums,
                       panel > panels.begin ? packed + panels_.offset(panel - 1) : nullptr);
    }
    return;
  }
  // The float32 tile has too few sums in one or two rows to keep the multiply-add units busy.
  const auto multiply_alike = [&](int64_t begin, int64_t end) {
    const int64_t first = backwards ? end - 1 : begin;
    const int64_t pitch = panels_.pitch(begin);
    const int64_t step = backwards ? -pitch : pitch;
    micro_->products->floats.tiles({.a = {state.data, state.pitch},
                                    .b = {packed + panels_.offset(first), pitch, step * hidden_},
                                    .y = {sums.data + first * panels_.width(), sums.pitch, step},
                                    .count = end - begin,
                                    .rows = rows,
                                    .depth = hidden_,
                                    .columns = pitch});
  };
  const int64_t whole = panels.end - (panels_.pitch(panels.end - 1) < panels_.width() ? 1 : 0);
  if (panels.begin < whole) multiply_alike(panels.begin, whole);
  if (whole < panels.end) multiply_alike(whole, panels.end);
}

}  // namespace wrenlite::dnn::cpu
