#pragma once

#include "dnn/core/ties.h"
#include "dnn/cpu/micro_kernels.h"

namespace wrenlite::dnn::cpu {

/// The widest vector of any instruction set.
inline constexpr int64_t kMaxVectorBytes = 64;

/// Rows of elements of any type. The pitches are in bytes.
struct MoveArgs {
  Rows<const std::byte> x;
  Rows<std::byte> y;
  int64_t rows = 0;
  int64_t columns = 0;
};

/// Makes one vector of a copy's result from a few vectors of its source.
struct Shuffle {
  static constexpr int kMaxSources = 4;

  struct Pick {
    /// Where the source vector starts, in bytes.
    int64_t offset = 0;
    /// For each lane of the result, the lane of this vector that it takes, or -1.
    int8_t lanes[16] = {};
  };

  /// Either 16 lanes of one byte, or MicroKernels::lanes of four.
  int lane_bytes = 0;
  int sources = 0;
  Pick picks[kMaxSources];
  /// The shuffle is done once for every `period` columns.
  int64_t period = 0;
  /// The bytes from one column to the next.
  int64_t x_step = 0;
  int64_t y_step = 0;
};

/// Element-wise functions, casts and copies, in every type. Any entry may be null, in a build for
/// particular models or where Highway has no vectors.
struct ElementLoops {
  /// The functions of float32 that MicroKernels::unary and binary pass on. The first takes only
  /// whole vectors.
  void (*rare_unary)(const Activation& activation, Source x, Target y, int64_t rows,
                     int64_t columns);
  void (*rare_binary)(BinaryFunction function, BinarySource a, BinarySource b, Target y,
                      int64_t rows, int64_t columns);

  /// Loops over arrays, for what loop_type() and has_cast_loop() admit. They round `count` up to
  /// whole vectors, and the arrays must have room for that.
  void (*unary)(const Activation& activation, DType dtype, const void* x, void* y, int64_t count);
  void (*binary)(BinaryFunction function, DType dtype, const void* a, const void* b, void* y,
                 int64_t count);
  void (*select)(int64_t element_bytes, const void* condition, const void* a, const void* b,
                 void* y, int64_t count);
  void (*cast)(DType from, DType to, const void* x, void* y, int64_t count);
  /// See QuantizeProblem. The integers have 8 or 16 bits or, to dequantise, may be int32.
  void (*quantize)(DType dtype, Ties ties, const float* x, const float* scale,
                   const void* zero_point, void* y, int64_t count);
  void (*dequantize)(DType dtype, const void* x, const float* scale, const void* zero_point,
                     float* y, int64_t count);

  /// The columns are bytes, at least kMaxVectorBytes of them.
  void (*copy_rows)(const MoveArgs& args);
  /// Fills each row of y with the first element of that row of x. The columns are bytes, at least
  /// 16 of them.
  void (*fill_rows)(const MoveArgs& args, int64_t element_bytes);
  /// y {columns, rows} from x {rows, columns}. Both extents cover at least 16 bytes.
  void (*transpose)(const MoveArgs& args, int64_t element_bytes);
  /// There is at least one period of columns. It may read the gaps between the elements of x.
  void (*shuffle)(const MoveArgs& args, const Shuffle& shuffle);
};

constexpr bool is_signed_integer(DType dtype) { return dtype >= DType::i8 && dtype <= DType::i64; }

/// The type in which functions of one `dtype` are computed.
constexpr DType loop_type(DType dtype) {
  return is_float(dtype) && dtype != DType::f64 ? DType::f32 : dtype;
}

/// The type in which this function of `dtype` is computed.
constexpr DType loop_type(BinaryFunction function, DType dtype) {
  using enum BinaryFunction;
  if (is_float(dtype) || dtype == DType::i64 || dtype == DType::u64) return loop_type(dtype);
  if ((function >= div && function <= fmod) || function == prelu) return DType::i64;
  if (function == pow || function == shift_left || function == shift_right)
    return is_signed_integer(dtype) ? DType::i32 : DType::u32;
  return dtype;
}

/// Whether ElementLoops::cast converts in one step. It takes bool as uint8, and float16 not at all.
constexpr bool has_cast_loop(DType from, DType to) {
  using enum DType;
  if (from == f16 || to == f16 || from == boolean) return false;
  if (from == bf16 || to == bf16) return from == f32 || to == f32;
  if (to == boolean || is_float(from) == is_float(to)) return true;
  if (from == f32) return to != u32 && to != i64 && to != u64;
  if (from == f64) return to != u64;
  return from == i32 || from == i64 || (to == f32 && from != u32 && from != u64);
}

}  // namespace wrenlite::dnn::cpu
