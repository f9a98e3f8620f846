#include "passes/encode_weights.h"

#include <algorithm>
#include <cstring>

namespace wrenlite::passes {
namespace {

using dnn::CodedMatrix;

/// How far apart a tensor's entries are along the matrix's two axes.
struct Steps {
  int64_t depth = 0;
  int64_t column = 0;
};

Steps steps_of(int64_t row_pitch, int depth_axis) {
  return depth_axis == 0 ? Steps{row_pitch, 1} : Steps{1, row_pitch};
}

/// For a scale or zero point: the steps from block to block and from column to column.
std::optional<Steps> parameter_steps(const Tensor& parameter, const QuantizedWeights& weights,
                                     int depth_axis) {
  if (parameter.size() == 1) return Steps();
  const int64_t axis = weights.op.axis < 0 ? weights.op.axis + 2 : weights.op.axis;
  Shape shape = weights.unpack.shape;
  if (weights.op.block_size == 0) {
    if (axis != 1 - depth_axis || parameter.shape() != Shape{shape[axis]}) return std::nullopt;
    return Steps{0, 1};
  }
  shape[depth_axis] = ceil_div(shape[depth_axis], weights.op.block_size);
  if (axis != depth_axis || parameter.shape() != shape) return std::nullopt;
  return steps_of(shape[1], depth_axis);
}

/// Adding this to a signed integer gives its code.
int64_t code_offset(const ops::UnpackBits& unpack) {
  return unpack.is_signed ? int64_t{1} << (unpack.bits - 1) : 0;
}

Buffer encode_codes(const QuantizedWeights& weights, const CodedMatrix& matrix, int depth_axis) {
  Buffer buffer(matrix.strips() * matrix.words() * CodedMatrix::kStrip * int64_t{sizeof(uint32_t)});
  std::memset(buffer.data(), 0, buffer.size());
  const ops::UnpackBits& unpack = weights.unpack;
  const auto* bytes = static_cast<const uint8_t*>(weights.bytes.data());
  const Steps steps = steps_of(unpack.shape[1] + unpack.row_padding, depth_axis);
  const int64_t depth_step = steps.depth * unpack.bits;
  const int64_t column_step = steps.column * unpack.bits;
  const bool has_whole_words =
      depth_step == matrix.bits && unpack.bits == matrix.bits && column_step % 8 == 0;
  const uint32_t mask = (1U << unpack.bits) - 1;
  const int64_t per_word = matrix.codes_per_word();
  uint32_t signs = 0;
  for (int64_t i = 0; i < per_word; ++i) signs |= code_offset(unpack) << (i * matrix.bits);

  // A few words of each column at a time, so that the source's lines stay in the cache.
  constexpr int64_t kBlock = 16;
  const int64_t words = matrix.words();
  for (int64_t first = 0; first < words; first += kBlock) {
    for (int64_t column = 0; column < matrix.columns; ++column) {
      uint32_t* to = buffer.as<uint32_t>() + matrix.word_index(first, column);
      for (int64_t word = first; word < std::min(first + kBlock, words); ++word) {
        const int64_t count = std::min(per_word, matrix.depth - word * per_word);
        int64_t bit = word * per_word * depth_step + column * column_step;
        uint32_t codes = 0;
        if (has_whole_words && count == per_word) {
          std::memcpy(&codes, bytes + (bit >> 3), sizeof codes);
        } else {
          for (int64_t i = 0; i < count; ++i, bit += depth_step)
            codes |= (bytes[bit >> 3] >> (bit & 7) & mask) << (i * matrix.bits);
        }
        to[(word - first) * CodedMatrix::kStrip] = codes ^ signs;
      }
    }
  }
  return buffer;
}

template <class T>
Tensor encode_parameter(const std::vector<double>& values, Steps steps, const CodedMatrix& matrix) {
  Tensor tensor({dtype_of<T>, {matrix.strips(), matrix.blocks(), CodedMatrix::kStrip}});
  std::memset(tensor.data(), 0, tensor.type().bytes());
  const int64_t blocks = matrix.blocks();
  for (int64_t column = 0; column < matrix.columns; ++column) {
    T* to = static_cast<T*>(tensor.data()) + matrix.block_index(0, column);
    for (int64_t block = 0; block < blocks; ++block) {
      to[block * CodedMatrix::kStrip] =
          static_cast<T>(values[block * steps.depth + column * steps.column]);
    }
  }
  return tensor;
}

Tensor encode_zero_points(const QuantizedWeights& weights, Steps steps, const CodedMatrix& matrix) {
  std::vector<double> values =
      weights.zero_point ? weights.zero_point.to_doubles() : std::vector{0.};
  bool are_middle = true;
  bool are_bytes = true;
  for (double& value : values) {
    value += static_cast<double>(code_offset(weights.unpack));
    are_middle = are_middle && value == static_cast<double>(matrix.middle_code());
    are_bytes = are_bytes && value >= 0 && value <= UINT8_MAX && value == static_cast<int>(value);
  }
  if (are_middle) return {};
  return are_bytes ? encode_parameter<uint8_t>(values, steps, matrix)
                   : encode_parameter<float>(values, steps, matrix);
}

}  // namespace

std::optional<EncodedWeights> encode_weights(const QuantizedWeights& weights, int depth_axis) {
  const Shape& shape = weights.unpack.shape;
  if (shape.rank() != 2 || shape.contains(0) || weights.op.block_size < 0 ||
      weights.scale.dtype() != DType::f32) {
    return std::nullopt;
  }
  CodedMatrix matrix{std::max<int64_t>(weights.unpack.bits, 4), shape[depth_axis],
                     shape[1 - depth_axis], weights.op.block_size};
  if (matrix.block_size == 0 || matrix.block_size >= matrix.depth)
    matrix.block_size = round_up(matrix.depth, matrix.codes_per_word());
  const std::optional<Steps> scale_steps = parameter_steps(weights.scale, weights, depth_axis);
  const std::optional<Steps> zero_steps =
      weights.zero_point ? parameter_steps(weights.zero_point, weights, depth_axis) : Steps();
  if (!scale_steps || !zero_steps || matrix.block_size % matrix.codes_per_word() != 0)
    return std::nullopt;

  // Tied weights, and those of a merged decoder's two branches, are encoded once.
  const ops::UnpackBits& unpack = weights.unpack;
  const std::shared_ptr<const Buffer> codes =
      weights.bytes.derived(fmt::format("codes {} {} {} {} {}", unpack.bits, unpack.is_signed,
                                        shape, unpack.row_padding, depth_axis),
                            [&] { return encode_codes(weights, matrix, depth_axis); });
  const TensorType type{DType::u32, {matrix.strips(), matrix.words(), CodedMatrix::kStrip}};
  return EncodedWeights{matrix, Tensor::borrow({type, codes->data()}, codes),
                        encode_parameter<float>(weights.scale.to_doubles(), *scale_steps, matrix),
                        encode_zero_points(weights, *zero_steps, matrix)};
}

}  // namespace wrenlite::passes
