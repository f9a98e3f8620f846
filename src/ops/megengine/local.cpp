#include "ops/megengine/local.h"

#include <algorithm>

#include "dnn/core/budget.h"
#include "ops/layers/matmul.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// A local convolution as one matrix product per group and position, so that the tuned kernel does
/// the arithmetic: patches {G, P, N, K} times weights {G, P, K, O / G}.
class LocalProducts {
 public:
  LocalProducts(const Local& op, const Shape& x, const Shape& filter)
      : x_(x), filter_(filter), flip_(op.flip) {
    require(x.rank() == 4, "the input {} is not a batch of images", x);
    require(filter.rank() == 6 || filter.rank() == 7, "the filter {} needs 6 or 7 axes", filter);
    require(!filter.contains(0), "the filter {} is empty", filter);
    if (filter.rank() == 6) filter_.insert(0, 1);
    window_ = op.window.slide(x, {filter_[4], filter_[5]});
    require(filter_[1] == window_.height.output && filter_[2] == window_.width.output &&
                groups() * filter_[3] == x[1],
            "the filter {} does not suit the input {}", filter, x);
  }

  Var weights(Var filter) const {
    return reshape(filter, {groups(), positions(), patch_size(), filter_.back()});
  }

  Var patches(Var x) const {
    const Tensor table({DType::i64, {positions(), patch_size()}});
    const std::span<int64_t> sources = table.elements<int64_t>();
    std::fill(sources.begin(), sources.end(), group_size());
    for_each_read([&](int64_t entry, int64_t element, int64_t) { sources[entry] = element; });
    return transpose(gather_or_zero(reshape(x, {x_[0], groups(), group_size()}), table),
                     {1, 2, 0, 3});
  }

  /// The adjoint of patches(): each element sums the entries that were read from it.
  Var sum_patches(Var patches) const {
    const int64_t entries = positions() * patch_size();
    const Tensor table({DType::i64, {filter_[3], x_[2], x_[3], window_.taps()}});
    const std::span<int64_t> sources = table.elements<int64_t>();
    std::fill(sources.begin(), sources.end(), entries);
    for_each_read([&](int64_t entry, int64_t element, int64_t tap) {
      sources[element * window_.taps() + tap] = entry;
    });
    const Var rows = reshape(transpose(patches, {2, 0, 1, 3}), {x_[0], groups(), entries});
    return reshape(reduce(Reduction::sum, gather_or_zero(rows, table), {-1}, false), x_);
  }

  Var to_result(Var products) const { return reshape(transpose(products, {2, 0, 3, 1}), result()); }

  Var to_products(Var y) const {
    require(y.shape() == result(), "the gradient is {}, but the result is {}", y.shape(), result());
    return transpose(reshape(y, {x_[0], groups(), filter_.back(), positions()}), {1, 3, 0, 2});
  }

 private:
  int64_t groups() const { return filter_[0]; }
  int64_t positions() const { return window_.output_pixels(); }
  int64_t patch_size() const { return filter_[3] * window_.taps(); }
  int64_t group_size() const { return filter_[3] * window_.input_pixels(); }
  Shape result() const { return {x_[0], groups() * filter_.back(), filter_[1], filter_[2]}; }

  /// From each row of {N, G, length}. The index just past a row's end gives zero.
  static Var gather_or_zero(Var rows, const Tensor& indices) {
    const Var zeros = broadcast_to(scalar_like(rows, 0), {rows.shape()[0], rows.shape()[1], 1});
    return gather(concat({rows, zeros}, 2), rows.builder().constant(indices), 2);
  }

  /// Calls visit(entry of the patches, element of the image, tap) for all but the padding, within
  /// one group of one image.
  void for_each_read(FunctionRef<void(int64_t, int64_t, int64_t)> visit) const {
    const dnn::WindowAxis& height = window_.height;
    const dnn::WindowAxis& width = window_.width;
    for (int64_t position = 0; position < positions(); ++position) {
      checkpoint();
      for (int64_t tap = 0; tap < window_.taps(); ++tap) {
        const int64_t place = flip_ ? window_.taps() - 1 - tap : tap;
        const int64_t row = height.source(position / width.output, place / width.kernel);
        const int64_t column = width.source(position % width.output, place % width.kernel);
        if (!height.is_inside(row) || !width.is_inside(column)) continue;
        for (int64_t c = 0; c < filter_[3]; ++c) {
          visit(position * patch_size() + c * window_.taps() + tap,
                (c * height.input + row) * width.input + column, tap);
        }
      }
    }
  }

  Shape x_;
  /// Always with the axis of groups.
  Shape filter_;
  bool flip_;
  dnn::Window window_;
};

}  // namespace

std::vector<Var> Local::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Var filter = context.input(1);
  const LocalProducts local(*this, x.shape(), filter.shape());
  const Var patches = local.patches(x);
  return {local.to_result(matmul(patches, local.weights(filter)))};
}

std::vector<Var> LocalBackwardData::expand(const ExpandContext& context) const {
  const Var filter = context.input(0);
  const LocalProducts local(forward, context.input(2).shape(), filter.shape());
  return {local.sum_patches(context.builder().add(
      MatMul{.transpose_b = true}, {local.to_products(context.input(1)), local.weights(filter)}))};
}

std::vector<Var> LocalBackwardFilter::expand(const ExpandContext& context) const {
  const Var x = context.input(0);
  const Shape filter = context.input(2).shape();
  const LocalProducts local(forward, x.shape(), filter);
  const Var gradient = context.builder().add(
      MatMul{.transpose_a = true}, {local.patches(x), local.to_products(context.input(1))});
  return {reshape(gradient, filter)};
}

}  // namespace wrenlite::ops
