// A type that has no loop of its own for some function is converted, a block at a time, to one that
// has. So are the two types of a cast.

#include "dnn/cpu/typed_elementwise.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "dnn/cpu/block_walk.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Up to this many elements, such as a shape's, the plain loops are quicker to bind and to run.
constexpr int64_t kFewElements = 16;

/// The inputs and the result as arrays, and some buffers.
struct Arrays {
  std::array<const void*, 3> x;
  void* y;
  int64_t count;
  BlockBuffer* spare;
};

using ArrayFunction = std::function<void(const Arrays&)>;

/// The last elements of a block go through the stack, where the loops may run past them.
void run_on_block(const ArrayFunction& function, const BlockWalk::Block& block,
                  std::span<const int64_t> bytes) {
  std::array<BlockBuffer, 2> spare;
  const int64_t rest = block.columns % kMaxVectorBytes;
  const int64_t whole = block.columns - rest;
  Arrays arrays{{block.inputs[0].data, block.inputs[1].data, block.inputs[2].data},
                block.y.data,
                whole,
                spare.data()};
  if (whole > 0) function(arrays);
  if (rest == 0) return;

  alignas(kBufferAlignment) std::byte ends[StridedLoop::kMaxOperands][9 * kMaxVectorBytes];
  for (size_t i = 1; i < bytes.size(); ++i) {
    std::memcpy(ends[i], block.inputs[i - 1].data + whole * bytes[i], rest * bytes[i]);
    std::memset(ends[i] + rest * bytes[i], 0, kMaxVectorBytes);
  }
  function({{ends[1], ends[2], ends[3]}, ends[0], rest, spare.data()});
  std::memcpy(block.y.data + whole * bytes[0], ends[0], rest * bytes[0]);
}

/// `inner` is the widest type that the function holds in its buffers.
Kernel over_blocks(const MicroKernels& micro, const Layout& y, std::initializer_list<Layout> inputs,
                   DType inner, ArrayFunction function) {
  if (y.shape.product() <= kFewElements) return {};
  std::array<int64_t, StridedLoop::kMaxOperands> bytes{element_bytes(y.dtype)};
  for (size_t i = 1; const Layout& x : inputs) bytes[i++] = element_bytes(x.dtype);
  const int64_t widest = std::max(std::ranges::max(bytes), element_bytes(inner));
  return {[walk = BlockWalk(micro, y, inputs, widest, BlockWalk::Form::arrays), bytes,
           operands = inputs.size() + 1, function = std::move(function)](const Frame& frame) {
            walk.run(frame, [&](const BlockWalk::Block& block) {
              run_on_block(function, block, std::span(bytes).first(operands));
            });
          },
          "vector"};
}

bool can_convert(const MicroKernels& micro, DType dtype) {
  return dtype != DType::f16 || micro.widen_halves != nullptr;
}

/// One step of a conversion. A bool becomes a uint8 of 0 or 1. Returns y.
void* convert(const MicroKernels& micro, DType from, DType to, const void* x, void* y,
              int64_t count) {
  if (from == DType::f16) {
    micro.widen_halves(static_cast<const uint16_t*>(x), static_cast<float*>(y), count);
  } else if (to == DType::f16) {
    micro.narrow_to_halves(static_cast<const float*>(x), static_cast<uint16_t*>(y), count);
  } else if (from == DType::boolean) {
    micro.elements->cast(DType::u8, DType::boolean, x, y, count);
  } else {
    micro.elements->cast(from, to, x, y, count);
  }
  return y;
}

/// The first step from one type to another. Only the last step can round.
DType next_type(DType from, DType to) {
  using enum DType;
  if (from == boolean) return u8;
  if (from == f16 || from == bf16) return f32;
  if (to == f16 || to == bf16) return from == f32 ? to : next_type(from, f32);
  if (has_cast_loop(from, to)) return to;
  return from == f32 ? f64 : from == u32 ? i64 : i32;
}

/// Calls compute(x, y) with the inputs converted from `outer` to `inner`, and converts y back
/// unless it is of bools.
template <class Compute>
void in_type(const MicroKernels& micro, DType outer, DType inner, size_t inputs, bool gives_bools,
             Arrays arrays, const Compute& compute) {
  if (outer == inner) return compute(arrays.x, arrays.y);
  for (size_t i = 0; i < inputs; ++i)
    arrays.x[i] = convert(micro, outer, inner, arrays.x[i], arrays.spare + i, arrays.count);
  compute(arrays.x, gives_bools ? arrays.y : arrays.spare);
  if (!gives_bools) convert(micro, inner, outer, arrays.spare, arrays.y, arrays.count);
}

Source as_floats(const void* x) { return {static_cast<const float*>(x)}; }

}  // namespace

Kernel typed_kernel(const MicroKernels& micro, const UnaryProblem& p) {
  const DType outer = p.x.dtype;
  const std::optional<DType> inner = loop_type(p.activation.function, outer);
  if (!inner || !can_convert(micro, outer)) return {};
  const auto run = [&micro, outer, inner = *inner,
                    activation = p.activation](const Arrays& arrays) {
    in_type(micro, outer, inner, 1, false, arrays, [&](const auto& x, void* y) {
      if (inner == DType::f32)
        return micro.unary(activation, as_floats(x[0]), {static_cast<float*>(y)}, 1, arrays.count);
      micro.elements->unary(activation.function, inner, x[0], y, arrays.count);
    });
  };
  return over_blocks(micro, p.y, {p.x}, *inner, run);
}

Kernel typed_kernel(const MicroKernels& micro, const BinaryProblem& p) {
  const DType outer = p.a.dtype == DType::boolean ? DType::u8 : p.a.dtype;
  const std::optional<DType> inner = loop_type(p.function, outer);
  if (!inner || !can_convert(micro, outer)) return {};
  const auto run = [&micro, outer, inner = *inner, function = p.function](const Arrays& arrays) {
    in_type(micro, outer, inner, 2, is_comparison(function), arrays, [&](const auto& x, void* y) {
      if (inner != DType::f32 || is_comparison(function))
        return micro.elements->binary(function, inner, x[0], x[1], y, arrays.count);
      micro.binary(function, {as_floats(x[0])}, {as_floats(x[1])}, {static_cast<float*>(y)}, 1,
                   arrays.count);
    });
  };
  return over_blocks(micro, p.y, {p.a, p.b}, *inner, run);
}

Kernel typed_kernel(const MicroKernels& micro, const SelectProblem& p) {
  const auto run = [&micro, bytes = element_bytes(p.y.dtype)](const Arrays& arrays) {
    micro.elements->select(bytes, arrays.x[0], arrays.x[1], arrays.x[2], arrays.y, arrays.count);
  };
  return over_blocks(micro, p.y, {p.condition, p.a, p.b}, p.y.dtype, run);
}

Kernel typed_kernel(const MicroKernels& micro, const CopyProblem& p) {
  const DType from = p.x.dtype;
  const DType to = p.y.dtype;
  const bool has_no_loop =
      (from == DType::u64 && is_float(to)) || (is_float(from) && to == DType::u64);
  if (has_no_loop || !can_convert(micro, from) || !can_convert(micro, to)) return {};
  DType widest = from;
  for (DType type = from; type != to; type = next_type(type, to)) {
    if (element_bytes(type) > element_bytes(widest)) widest = type;
  }
  const auto run = [&micro, from, to](const Arrays& arrays) {
    const void* x = arrays.x[0];
    int step = 0;
    for (DType type = from; type != to;) {
      const DType next = next_type(type, to);
      void* const y = next == to ? arrays.y : arrays.spare + step++ % 2;
      x = convert(micro, std::exchange(type, next), next, x, y, arrays.count);
    }
  };
  return over_blocks(micro, p.y, {p.x}, widest, run);
}

}  // namespace wrenlite::dnn::cpu
