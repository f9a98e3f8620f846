#include "ops/indexing/scatter.h"

#include <algorithm>

#include "dnn/core/strided_loop.h"
#include "dnn/reference/formulas.h"
#include "ops/indexing/gather.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using enum ScatterElements::Input;

/// The runs of x that indices select. All are checked before any element moves.
struct Selection {
  int64_t runs = 0;
  int64_t run_length = 1;
  std::function<void(const int64_t* indices, int64_t* offsets)> locate;
};

Shape elements_shape(const Shape& x, const Shape& indices, int64_t axis) {
  const int along = x.resolve_axis(axis);
  bool fits = indices.rank() == x.rank();
  for (int i = 0; fits && i < x.rank(); ++i) fits = i == along || indices[i] <= x[i];
  require(fits, "the indices {} do not suit the input {}", indices, x);
  return indices;
}

Selection select_elements(const BindContext& context, int64_t axis) {
  const Layout x = Layout::dense(context.input(kX));
  const Layout& indices = context.input(kIndices);
  const int along = x.shape.resolve_axis(axis);
  Layout others{indices, x.strides};
  others.strides[along] = 0;
  const auto locate = [loop = dnn::StridedLoop{indices, others}, extent = x.shape[along],
                       stride = x.strides[along]](const int64_t* index, int64_t* offsets) {
    const dnn::StridedLoop::Axis& run = loop.axis(0);
    loop.for_each_run([&](const dnn::StridedLoop::Offsets& at) {
      for (int64_t i = 0; i < run.extent; ++i) {
        offsets[at[0] + i] =
            at[1] + i * run.strides[1] + checked_index(index[at[0] + i], extent) * stride;
      }
    });
  };
  return {indices.shape.product(), 1, locate};
}

Shape tuples_shape(const Shape& x, const Shape& indices, int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes < indices.rank() &&
              indices.back() <= x.rank() - batch_axes &&
              indices.slice(0, batch_axes) == x.slice(0, batch_axes),
          "the indices {} do not suit the input {} with {} batch axes", indices, x, batch_axes);
  Shape shape = indices.slice(0, indices.rank() - 1);
  shape.append(x.slice(batch_axes + indices.back(), x.rank()));
  return shape;
}

Selection select_tuples(const BindContext& context, int batch_axes) {
  const Shape& x = context.input(kX).shape;
  const Shape& indices = context.input(kIndices).shape;
  const Shape extents = x.slice(batch_axes, batch_axes + indices.back());
  const AxisSplit split = split_axes(x, batch_axes, batch_axes + extents.rank());
  const int64_t per_batch = indices.slice(batch_axes, indices.rank() - 1).product();
  const auto locate = [=](const int64_t* index, int64_t* offsets) {
    for (int64_t tuple = 0; tuple < split.outer * per_batch; ++tuple) {
      int64_t offset = split.outer == 1 ? 0 : tuple / per_batch;
      for (const int64_t extent : extents)
        offset = offset * extent + checked_index(*index++, extent);
      offsets[tuple] = offset * split.inner;
    }
  };
  return {split.outer * per_batch, split.inner, locate};
}

/// A selection as kernels walk it. Constant indices, which exporters write for every assignment to
/// a slice, are located once, and their adjacent runs are merged.
class Runs {
 public:
  Runs(Selection selection, const Tensor& constant_indices) : selection_(std::move(selection)) {
    if (!constant_indices || selection_.runs == 0) return;
    std::vector<int64_t> offsets(selection_.runs);
    selection_.locate(constant_indices.elements<int64_t>().data(), offsets.data());
    for (const int64_t offset : offsets) {
      if (known_.empty() || known_.back().end != offset) known_.push_back({offset, offset});
      known_.back().end += selection_.run_length;
    }
    selection_.runs = 0;
  }

  int64_t scratch_bytes() const { return selection_.runs * element_bytes(DType::i64); }

  /// Calls visit(offset in x, length) for each run, in order.
  template <class Visit>
  void for_each(const dnn::Frame& frame, const Visit& visit) const {
    const std::span offsets(reinterpret_cast<int64_t*>(frame.scratch), selection_.runs);
    if (!offsets.empty()) selection_.locate(frame.in<int64_t>(kIndices), offsets.data());
    for (const int64_t offset : offsets) visit(offset, selection_.run_length);
    for (const dnn::IndexRange& run : known_) visit(run.begin, run.end - run.begin);
  }

 private:
  Selection selection_;
  std::vector<dnn::IndexRange> known_;
};

template <class T>
void copy_run(const T* source, int64_t length, T* target) {
  if (length == 1) {
    *target = *source;
  } else {
    std::copy_n(source, length, target);
  }
}

template <class T>
void read_runs(const Runs& runs, const dnn::Frame& frame) {
  const T* x = frame.in<T>(kX);
  T* y = frame.out<T>(0);
  runs.for_each(frame, [&](int64_t offset, int64_t length) {
    copy_run(x + offset, length, y);
    y += length;
  });
}

template <class T>
T combined(Combine combine, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (combine) {
    case Combine::add: return Wrapping{} + a + b;
    case Combine::mul: return Wrapping{1} * a * b;
    case Combine::max: return dnn::formula::maximum(a, b);
    default: return dnn::formula::minimum(a, b);
  }
}

template <class T>
void write_runs(const Runs& runs, Combine combine, int64_t size, const dnn::Frame& frame) {
  const T* update = frame.in<T>(kUpdates);
  T* y = frame.out<T>(0);
  if (y != frame.inputs[kX]) std::copy_n(frame.in<T>(kX), size, y);
  runs.for_each(frame, [&](int64_t offset, int64_t length) {
    if (combine == Combine::replace) {
      copy_run(update, length, y + offset);
    } else {
      for (int64_t i = 0; i < length; ++i)
        y[offset + i] = combined(combine, y[offset + i], update[i]);
    }
    update += length;
  });
}

dnn::Kernel bind_gather(const BindContext& context, Selection selection) {
  const auto run =
      visit_element_size(context.input(kX).dtype, []<class T>() { return &read_runs<T>; });
  const auto runs = std::make_shared<const Runs>(std::move(selection), context.constant(kIndices));
  return {[=](const dnn::Frame& frame) { run(*runs, frame); }, "gather", runs->scratch_bytes()};
}

dnn::Kernel bind_scatter(const BindContext& context, Selection selection, Combine combine) {
  const Layout& x = context.input(kX);
  auto run = visit_element_size(x.dtype, []<class T>() { return &write_runs<T>; });
  if (x.dtype == DType::f32) run = &write_runs<float>;
  if (x.dtype == DType::f64) run = &write_runs<double>;
  if (x.dtype == DType::i64) run = &write_runs<int64_t>;
  const auto runs = std::make_shared<const Runs>(std::move(selection), context.constant(kIndices));
  return {
      [=, size = x.shape.product()](const dnn::Frame& frame) { run(*runs, combine, size, frame); },
      "scatter", runs->scratch_bytes()};
}

/// Kernels take int64 indices, and do arithmetic only on float32 and the 64-bit types.
std::vector<Var> with_kernel_types(const ExpandContext& context, const Operator& op,
                                   Combine combine = Combine::replace) {
  const DType dtype = context.input(kX).dtype();
  const DType index_dtype = context.input(kIndices).dtype();
  require(is_integer(index_dtype), "indices must be integers, not {}", index_dtype);
  DType wide = dtype;
  if (combine != Combine::replace && element_bytes(dtype) < 8) {
    wide = is_float(dtype) ? DType::f32 : DType::i64;
  }
  if (wide == dtype && index_dtype == DType::i64) return {};
  std::vector<Var> inputs = context.inputs();
  inputs[kIndices] = cast(inputs[kIndices], DType::i64);
  for (Var& input : inputs) {
    if (input && input.dtype() == dtype && &input != &inputs[kIndices]) input = cast(input, wide);
  }
  return {cast(context.builder().add(op, inputs), dtype)};
}

void infer_scatter(InferContext& context, const Shape& selected) {
  const TensorType x = context.input(kX);
  const Shape updates = context.input(kUpdates, x.dtype).shape;
  require(updates == selected, "the updates must have shape {}, not {}", selected, updates);
  context.set_output(0, x);
}

}  // namespace

std::vector<Var> GatherElements::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this);
}

void GatherElements::infer(InferContext& context) const {
  const TensorType x = context.input(kX);
  context.set_output(0, {x.dtype, elements_shape(x.shape, context.input(kIndices).shape, axis)});
}

dnn::Kernel GatherElements::bind(const BindContext& context) const {
  return bind_gather(context, select_elements(context, axis));
}

std::vector<Var> GatherND::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this);
}

void GatherND::infer(InferContext& context) const {
  const TensorType x = context.input(kX);
  context.set_output(0,
                     {x.dtype, tuples_shape(x.shape, context.input(kIndices).shape, batch_axes)});
}

dnn::Kernel GatherND::bind(const BindContext& context) const {
  return bind_gather(context, select_tuples(context, batch_axes));
}

std::vector<Var> ScatterElements::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this, combine);
}

void ScatterElements::infer(InferContext& context) const {
  infer_scatter(context,
                elements_shape(context.input(kX).shape, context.input(kIndices).shape, axis));
}

void ScatterElements::layout(LayoutContext& context) const { context.may_overwrite(kX); }

dnn::Kernel ScatterElements::bind(const BindContext& context) const {
  return bind_scatter(context, select_elements(context, axis), combine);
}

std::vector<Var> ScatterND::expand(const ExpandContext& context) const {
  return with_kernel_types(context, *this, combine);
}

void ScatterND::infer(InferContext& context) const {
  infer_scatter(context, tuples_shape(context.input(kX).shape, context.input(kIndices).shape, 0));
}

void ScatterND::layout(LayoutContext& context) const { context.may_overwrite(kX); }

dnn::Kernel ScatterND::bind(const BindContext& context) const {
  return bind_scatter(context, select_tuples(context, 0), combine);
}

}  // namespace wrenlite::ops
