// Which operators run on a device. One that is not named here may touch its operands from the host,
// so it runs on the CPU.

#include "runtime/device_operators.h"

#include "dnn/core/arithmetic.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/elementwise.h"
#include "ops/fused/fused.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/nonzero.h"
#include "ops/indexing/scatter.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/megengine/dropout.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/view.h"

namespace wrenlite {
namespace {

using namespace ops;
using dnn::Picks;

template <class... Ops>
bool is_any_of(const Operator& op) {
  return (... || (op.as<Ops>() != nullptr));
}

/// Whether bind() leaves all of the work to the kernel table.
bool only_calls_the_table(const Operator& op) {
  return is_any_of<Unary, Binary, Cast, Copy, Concat, Conv, ConvTranspose, MatMul, Pool, Reduce,
                   Softmax, Normalize, Resample, FusedAttention, ElementwiseChain>(op);
}

bool can_address(const NodeOperands& operands) {
  bool can = true;
  for (size_t i = 0; i < operands.input_count(); ++i) {
    can = can && (!operands.has_input(i) || dnn::DeviceKernels::can_address(operands.input(i)));
  }
  for (size_t i = 0; i < operands.output_count(); ++i) {
    can = can &&
          (operands.is_dynamic_output(i) || dnn::DeviceKernels::can_address(operands.output(i)));
  }
  return can;
}

AxisSplit split_of_input(const NodeOperands& operands, int64_t axis) {
  return operands.input(0).split_in_memory(operands.input(0).shape.resolve_axis(axis));
}

Picks pick_slices(const NodeOperands& operands, int64_t axis) {
  const AxisSplit x = split_of_input(operands, axis);
  return {.type = {operands.input(0).dtype, {x.outer, operands.input(1).shape.product(), x.inner}},
          .x_strides = {x.length * x.inner, 0, 1},
          .tuple_strides = {0, 1, 0},
          .indexed_extents = {x.length},
          .indexed_strides = {x.inner}};
}

Picks pick_elements(const NodeOperands& operands, int64_t axis) {
  const Layout x = Layout::dense(operands.input(0));
  const Layout indices = Layout::dense(operands.input(1));
  const int along = x.shape.resolve_axis(axis);
  Picks picks{
      {x.dtype, indices.shape}, x.strides, indices.strides, {x.shape[along]}, {x.strides[along]}};
  picks.x_strides[along] = 0;
  return picks;
}

Picks pick_by_tuples(const NodeOperands& operands, int batch_axes) {
  const Layout x = Layout::dense(operands.input(0));
  const Shape& indices = operands.input(1).shape;
  const int end = batch_axes + static_cast<int>(indices.back());
  const AxisSplit split = split_axes(x.shape, batch_axes, end);
  const int64_t per_batch = indices.slice(batch_axes, indices.rank() - 1).product();
  return {.type = {x.dtype, {split.outer, per_batch, split.inner}},
          .x_strides = {split.length * split.inner, 0, 1},
          .tuple_strides = {per_batch * indices.back(), indices.back(), 0},
          .indexed_extents = x.shape.slice(batch_axes, end),
          .indexed_strides = x.strides.slice(batch_axes, end)};
}

/// The result's shape depends on it, so it goes to the host, where the next stage is planned.
dnn::Kernel bind_nonzero(const Shape& mask, dnn::Device& device,
                         const dnn::DeviceKernels& kernels) {
  dnn::Kernel kernel = kernels.nonzero(mask);
  if (!kernel.run) return kernel;
  const int64_t count_at = round_up(kernel.scratch_bytes, kBufferAlignment);
  const int64_t indices_at = count_at + kBufferAlignment;
  kernel.scratch_bytes = indices_at + TensorType{DType::i64, {mask.rank(), mask.product()}}.bytes();
  kernel.run = [=, &device, list = kernel.run,
                count = std::make_shared<int64_t>()](const dnn::Frame& frame) {
    const std::array<void*, 2> results = {frame.scratch + count_at, frame.scratch + indices_at};
    list({frame.inputs, results.data(), frame.scratch});
    device.copy(count.get(), results[0], sizeof *count);
    device.wait();
    Tensor& indices = frame.dynamic_out(0);
    indices.reset({DType::i64, {mask.rank(), *count}});
    device.copy(indices.data(), results[1], indices.type().bytes());
    device.wait();
  };
  return kernel;
}

dnn::Kernel bind_indexing(const Operator& op, const NodeOperands& operands,
                          const dnn::DeviceKernels& kernels) {
  if (const auto* gather = op.as<Gather>())
    return kernels.gather(pick_slices(operands, gather->axis));
  if (const auto* gather = op.as<GatherElements>())
    return kernels.gather(pick_elements(operands, gather->axis));
  if (const auto* gather = op.as<GatherND>())
    return kernels.gather(pick_by_tuples(operands, gather->batch_axes));
  // Updates that combine must do so in order, which is work for one thread.
  const auto* elements = op.as<ScatterElements>();
  if (elements != nullptr && elements->combine == Combine::replace) {
    return kernels.scatter(pick_elements(operands, elements->axis),
                           operands.input(0).shape.product());
  }
  const auto* tuples = op.as<ScatterND>();
  if (tuples != nullptr && tuples->combine == Combine::replace) {
    return kernels.scatter(pick_by_tuples(operands, 0), operands.input(0).shape.product());
  }
  return {};
}

}  // namespace

DeviceKernel bind_on_device(const Operator& op, const BindContext& context, dnn::Device& device,
                            const dnn::DeviceKernels& kernels) {
  if (!context.has_input(0) || !can_address(context)) return {};
  if (only_calls_the_table(op)) return {op.bind(context)};
  const Layout& x = context.input(0);
  if (op.as<Where>()) {
    return {kernels.select({x, context.input(1), context.input(2), context.output(0)})};
  }
  if (op.as<BitCast>()) return {kernels.copy({x, x})};
  if (const auto* best = op.as<ArgExtreme>()) {
    return {kernels.arg_extreme({x.dtype, split_of_input(context, best->axis), best->largest,
                                 best->last_of_equals, best->last_of_nans})};
  }
  if (const auto* top = op.as<TopK>()) {
    return {kernels.top_k({x.dtype, split_of_input(context, top->axis),
                           context.constant(1).to_int(), top->largest, top->last_of_equals_first})};
  }
  if (const auto* sum = op.as<CumSum>()) {
    const AxisSplit split = split_of_input(context, context.constant(1).to_int());
    return {kernels.cumsum({x.dtype, split, sum->exclusive, sum->reverse})};
  }
  if (const auto* dropout = op.as<Dropout>()) {
    return {kernels.dropout({x, dropout->probability, context.state<Xoroshiro>(dropout->seed)}),
            /*can_record=*/false};
  }
  if (op.as<NonZero>()) return {bind_nonzero(x.shape, device, kernels), /*can_record=*/false};
  return {bind_indexing(op, context, kernels)};
}

}  // namespace wrenlite
