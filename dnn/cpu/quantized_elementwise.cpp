#include "dnn/core/selection.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/quantized_kernels.h"
#include "dnn/cpu/quantized_loops.h"
#include "dnn/cpu/rectangles.h"
#include "dnn/cpu/typed_elementwise.h"
#include "dnn/reference/rounding.h"

namespace wrenlite::dnn::cpu {
namespace {

using Offsets = StridedLoop::Offsets;

constexpr int64_t kLeastRangeParts = 4;

/// The rows of one of the loop's operands, from the corner of a rectangle.
template <class T>
Rows<T> rows_of(T* data, const StridedLoop& loop, int operand, const Offsets& at) {
  return {data + at[operand], loop.axis(1).strides[operand]};
}

bool has_vector_loop(const QuantizeProblem& p, const StridedLoop& loop) {
  return is_byte(p.zero_point.dtype) && p.scale.shape.product() == 1 &&
         p.zero_point.shape.product() == 1 && is_contiguous(loop, 0) && is_contiguous(loop, 1);
}

/// One block of an input of a QuantizedBinaryProblem, as floats: where they are, or in `block`.
BinarySource decode_block(const QuantizedLoops& loops, const Encoding& encoding, const void* data,
                          const StridedLoop& loop, int operand, const Offsets& at, int64_t rows,
                          int64_t columns, FloatBlock& block) {
  const int64_t step = loop.axis(0).strides[operand];
  const int64_t pitch = loop.axis(1).strides[operand];
  const bool is_float = encoding.dtype == DType::f32;
  if (is_float && (step == 0 || step == 1))
    return {rows_of(static_cast<const float*>(data), loop, operand, at), step == 0};

  // What is only repeated is decoded once.
  if (pitch == 0) rows = 1;
  if (step == 0) columns = 1;
  if (step == 1) {
    loops.decode(encoding, rows_of(static_cast<const uint8_t*>(data), loop, operand, at),
                 {block.data(), columns}, rows, columns);
  } else {
    for (int64_t i = 0; i < rows * columns; ++i) {
      const int64_t index = at[operand] + i / columns * pitch + i % columns * step;
      block[i] = is_float ? static_cast<const float*>(data)[index] : decode(encoding, data, index);
    }
  }
  return {{block.data(), pitch == 0 ? 0 : columns}, step == 0};
}

}  // namespace

Kernel TunedQuantizedKernels::byte_range(const ByteRangeProblem& p) const {
  require_selected<"operator", "DynamicQuantize">();
  // The second pass over a part finds it in the first-level cache.
  const int64_t parts = ceil_div(p.count, kElementsPerThread);
  ScratchPlan scratch;
  const auto extremes = scratch.add<float>(2 * (parts + 1));
  const auto run = [=, &micro = micro_](const Frame& frame) {
    float* const lows = extremes.in(frame);
    float* const highs = lows + parts + 1;
    frame.pool->parallel_ranges(parts, kLeastRangeParts, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Source x{frame.in<float>(0) + i * kElementsPerThread};
        const int64_t count = std::min(kElementsPerThread, p.count - i * kElementsPerThread);
        micro.reduce_rows(Reduction::min, x, lows + i, 1, count);
        micro.reduce_rows(Reduction::max, x, highs + i, 1, count);
      }
    });
    lows[parts] = highs[parts] = 0;
    micro.reduce_rows(Reduction::min, {lows}, lows, 1, parts + 1);
    micro.reduce_rows(Reduction::max, {highs}, highs, 1, parts + 1);
    write_byte_range(lows[0], highs[0], frame);
  };
  return {run, "vector", scratch.bytes()};
}

Kernel TunedQuantizedKernels::quantize(const QuantizeProblem& p) const {
  require_selected<"feature", "integers">();
  const StridedLoop loop{p.y, p.x};
  if (!has_vector_loop(p, loop)) {
    Kernel typed = kHasTypedLoops ? typed_quantize(micro_, p) : Kernel();
    return typed.run ? std::move(typed) : ReferenceQuantizedKernels::quantize(p);
  }
  const auto run = [loop, dtype = p.y.dtype, ties = p.ties,
                    &loops = *micro_.quantized](const Frame& frame) {
    const Rounding rounding = Rounding::saturating(dtype, byte_at(dtype, frame.inputs[2]), ties);
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      loops.encode(*frame.in<float>(1), rounding, rows_of(frame.in<float>(0), loop, 1, at),
                   rows_of(frame.out<uint8_t>(0), loop, 0, at), rows, columns);
    });
  };
  return {run, "vector"};
}

Kernel TunedQuantizedKernels::dequantize(const QuantizeProblem& p) const {
  require_selected<"feature", "integers">();
  const StridedLoop loop{p.y, p.x};
  if (!has_vector_loop(p, loop)) {
    Kernel typed = kHasTypedLoops ? typed_dequantize(micro_, p) : Kernel();
    return typed.run ? std::move(typed) : ReferenceQuantizedKernels::dequantize(p);
  }
  const auto run = [loop, dtype = p.x.dtype, &loops = *micro_.quantized](const Frame& frame) {
    const Encoding encoding{dtype, byte_at(dtype, frame.inputs[2]), *frame.in<float>(1)};
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      loops.decode(encoding, rows_of(frame.in<uint8_t>(0), loop, 1, at),
                   rows_of(frame.out<float>(0), loop, 0, at), rows, columns);
    });
  };
  return {run, "vector"};
}

Kernel TunedQuantizedKernels::binary(const QuantizedBinaryProblem& p) const {
  require_selected<"feature", "integers">();
  const StridedLoop loop{p.y, p.a, p.b};
  if (!is_contiguous(loop, 0)) return ReferenceQuantizedKernels::binary(p);
  const auto run = [p, loop, &micro = micro_](const Frame& frame) {
    for_each_block(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      alignas(kBufferAlignment) std::array<FloatBlock, 3> blocks;
      const auto operand = [&](int index) {
        return decode_block(*micro.quantized, p.encodings[index], frame.inputs[index], loop,
                            index + 1, at, rows, columns, blocks[index]);
      };
      const Target result{blocks[2].data(), columns};
      micro.binary(p.function, operand(0), operand(1), result, rows, columns);
      if (!p.activation.is_identity())
        micro.unary(p.activation, {result.data, columns}, result, rows, columns);
      micro.quantized->encode(p.y_scale, p.rounding, {result.data, columns},
                              rows_of(frame.out<uint8_t>(0), loop, 0, at), rows, columns);
    });
  };
  return {run, "vector"};
}

Kernel TunedQuantizedKernels::lookup(const LookupProblem& p) const {
  require_selected<"feature", "integers">();
  const StridedLoop loop{p.y, p.x};
  if (!is_contiguous(loop, 0) || !is_contiguous(loop, 1))
    return ReferenceQuantizedKernels::lookup(p);
  const auto run = [loop, &loops = *micro_.quantized](const Frame& frame) {
    for_each_rectangle(loop, *frame.pool, [&](const Offsets& at, int64_t rows, int64_t columns) {
      loops.lookup(frame.in<uint8_t>(1), rows_of(frame.in<uint8_t>(0), loop, 1, at),
                   rows_of(frame.out<uint8_t>(0), loop, 0, at), rows, columns);
    });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu
