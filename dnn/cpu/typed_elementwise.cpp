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

/// For converted elements.
struct alignas(kBufferAlignment) BlockBuffer {
  std::byte bytes[kBlockBytes / 2];
};

/// The inputs and the result as arrays, and two buffers.
struct Arrays {
  std::array<const void*, 3> x;
  void* y;
  int64_t count;
  BlockBuffer* spare;
};

struct ArrayJob {
  void (*run)(const MicroKernels& micro, const ArrayJob& job, Arrays arrays);
  /// The type of the operands, and the one that they are converted to.
  DType from;
  DType to;
  Activation activation{};
  BinaryFunction function{};
  Ties ties{};
};

Source as_floats(const void* x) { return {static_cast<const float*>(x)}; }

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

void run_cast(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  const void* x = arrays.x[0];
  int step = 0;
  for (DType type = job.from; type != job.to;) {
    const DType next = next_type(type, job.to);
    void* const y = next == job.to ? arrays.y : arrays.spare + step++ % 2;
    x = convert(micro, std::exchange(type, next), next, x, y, arrays.count);
  }
}

void run_unary(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  const auto [x, y, count, spare] = arrays;
  if (job.from == job.to) return micro.elements->unary(job.activation, job.to, x[0], y, count);
  auto* floats = static_cast<float*>(convert(micro, job.from, job.to, x[0], spare, count));
  micro.unary(job.activation, {floats}, {floats}, 1, count);
  convert(micro, job.to, job.from, floats, y, count);
}

void run_binary(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  auto [x, y, count, spare] = arrays;
  const bool converts = job.from != job.to;
  for (int i = 0; converts && i < 2; ++i)
    x[i] = convert(micro, job.from, job.to, x[i], spare + i, count);
  if (!converts || is_comparison(job.function))
    return micro.elements->binary(job.function, job.to, x[0], x[1], y, count);
  if (job.to == DType::f32) {
    micro.binary(job.function, {as_floats(x[0])}, {as_floats(x[1])},
                 {reinterpret_cast<float*>(spare)}, 1, count);
  } else {
    micro.elements->binary(job.function, job.to, x[0], x[1], spare, count);
  }
  convert(micro, job.to, job.from, spare, y, count);
}

void run_select(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  const auto [x, y, count, spare] = arrays;
  micro.elements->select(element_bytes(job.from), x[0], x[1], x[2], y, count);
}

void run_quantize(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  const auto [x, y, count, spare] = arrays;
  micro.elements->quantize(job.to, job.ties, as_floats(x[0]).data, as_floats(x[1]).data, x[2], y,
                           count);
}

void run_dequantize(const MicroKernels& micro, const ArrayJob& job, Arrays arrays) {
  const auto [x, y, count, spare] = arrays;
  micro.elements->dequantize(job.from, x[0], as_floats(x[1]).data, x[2], static_cast<float*>(y),
                             count);
}

/// The last elements of a block go through the stack, where the loops may run past them.
void run_on_block(const MicroKernels& micro, const ArrayJob& job, const BlockWalk& walk,
                  const BlockWalk::Block& block) {
  std::array<BlockBuffer, 2> spare;
  const int64_t rest = block.columns % kMaxVectorBytes;
  const int64_t whole = block.columns - rest;
  const auto& x = block.inputs;
  if (whole > 0)
    job.run(micro, job, {{x[0].data, x[1].data, x[2].data}, block.y.data, whole, spare.data()});
  if (rest == 0) return;

  constexpr int64_t kRoom = (sizeof(int64_t) + 1) * kMaxVectorBytes;
  alignas(kBufferAlignment) std::byte ends[StridedLoop::kMaxOperands][kRoom];
  for (size_t i = 0; i < x.size() && x[i].data != nullptr; ++i) {
    const int64_t bytes = walk.input_bytes(i);
    std::memcpy(ends[i], x[i].data + whole * bytes, rest * bytes);
    std::memset(ends[i] + rest * bytes, 0, kMaxVectorBytes);
  }
  job.run(micro, job, {{ends[0], ends[1], ends[2]}, ends[3], rest, spare.data()});
  std::memcpy(block.y.data + whole * walk.result_bytes(), ends[3], rest * walk.result_bytes());
}

/// `buffered` is the size of the widest elements that the job holds in its buffers.
Kernel over_blocks(const MicroKernels& micro, const ArrayJob& job, const Layout& y,
                   std::span<const Layout> inputs, int64_t buffered = 0) {
  const bool has_halves = job.from == DType::f16 || job.to == DType::f16;
  if (y.shape.product() <= kFewElements || (has_halves && micro.widen_halves == nullptr)) return {};
  const int64_t widest = std::max({element_bytes(job.from), element_bytes(job.to),
                                   buffered * kBlockBytes / int64_t{sizeof(BlockBuffer)}});
  return {[&micro, job, walk = BlockWalk(micro, y, inputs, widest, BlockWalk::Form::arrays)](
              const Frame& frame) {
            walk.run(frame,
                     [&](const BlockWalk::Block& block) { run_on_block(micro, job, walk, block); });
          },
          "vector"};
}

/// A function buffers its operands only if it converts them.
int64_t buffered_bytes(const ArrayJob& job) {
  return job.from == job.to ? 0 : element_bytes(job.to);
}

}  // namespace

Kernel typed_kernel(const MicroKernels& micro, const UnaryProblem& p) {
  const ArrayJob job{run_unary, p.x.dtype, loop_type(p.x.dtype), p.activation};
  return over_blocks(micro, job, p.y, {&p.x, 1}, buffered_bytes(job));
}

Kernel typed_kernel(const MicroKernels& micro, const BinaryProblem& p) {
  const DType dtype = p.a.dtype == DType::boolean ? DType::u8 : p.a.dtype;
  const ArrayJob job{run_binary, dtype, loop_type(p.function, dtype), {}, p.function};
  return over_blocks(micro, job, p.y, std::array{p.a, p.b}, buffered_bytes(job));
}

Kernel typed_kernel(const MicroKernels& micro, const SelectProblem& p) {
  const DType bits = p.y.dtype == DType::f16 ? DType::u16 : p.y.dtype;
  return over_blocks(micro, {run_select, bits, bits}, p.y, std::array{p.condition, p.a, p.b});
}

Kernel typed_kernel(const MicroKernels& micro, const CopyProblem& p) {
  const DType from = p.x.dtype;
  const DType to = p.y.dtype;
  if ((from == DType::u64 && is_float(to)) || (is_float(from) && to == DType::u64)) return {};
  int64_t widest = 0;
  for (DType type = next_type(from, to); type != to; type = next_type(type, to))
    widest = std::max(widest, element_bytes(type));
  return over_blocks(micro, {run_cast, from, to}, p.y, {&p.x, 1}, widest);
}

Kernel typed_quantize(const MicroKernels& micro, const QuantizeProblem& p) {
  if (element_bytes(p.y.dtype) > 2) return {};
  return over_blocks(micro,
                     {.run = run_quantize, .from = DType::f32, .to = p.y.dtype, .ties = p.ties},
                     p.y, std::array{p.x, p.scale, p.zero_point});
}

Kernel typed_dequantize(const MicroKernels& micro, const QuantizeProblem& p) {
  if (element_bytes(p.x.dtype) > 2 && p.x.dtype != DType::i32) return {};
  return over_blocks(micro, {run_dequantize, p.x.dtype, DType::f32}, p.y,
                     std::array{p.x, p.scale, p.zero_point});
}

}  // namespace wrenlite::dnn::cpu
