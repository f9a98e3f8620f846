#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "dnn/core/kernels.h"
#include "test/support/random.h"

namespace wrenlite::test {

inline constexpr float kEpsilon = std::numeric_limits<float>::epsilon();

/// One problem, to be run by every kernel table.
struct KernelCase {
  /// The whole memory of each input, gaps included; null if the input is absent.
  std::vector<Tensor> inputs;
  /// The elements from the output's first element to its last.
  int64_t output_extent = 0;
  DType output_type = DType::f32;
  /// An input whose memory the output is to share.
  std::optional<size_t> overwritten_input;
  float absolute_error = 0;
  float relative_error = 0;
  /// For a problem that plans for a GPU never have.
  bool is_for_cpu_only = false;
  /// For a problem that the tuned tables leave to the reference.
  bool may_fall_back = false;
};

using MakeKernel = FunctionRef<dnn::Kernel(const dnn::Kernels& kernels, int threads)>;

/// Compares each tuned table that this processor can run with the reference, on 1 to 3 threads.
/// Every operand and the scratch memory touch an unmapped page, and gaps in the output must stay
/// as they were, and no table may fall back to the reference unless the case says so. It does the
/// same for device_under_test(). Returns the algorithm of the processor's fastest table.
std::string_view check_against_reference(Random& random, const KernelCase& test_case,
                                         MakeKernel make);

/// Makes output `index` of a kernel its only one. Its output 0, of `first_bytes`, then goes to
/// scratch memory, and the others are absent.
dnn::Kernel only_output(dnn::Kernel kernel, size_t index, int64_t first_bytes);

/// Whether the innermost axis is contiguous, as the vector kernels need of a result.
bool has_contiguous_lines(const Layout& layout);
/// The floats that a layout with positive strides spans.
int64_t extent_of(const Layout& layout);
/// Dense in `order`, or with gaps after some axes.
Layout random_layout(Random& random, const Shape& shape, const AxisOrder& order);
dnn::Activation random_activation(Random& random);
/// Whole numbers from `low` to `high`, so that there are ties and sums are exact.
Tensor random_whole_numbers(Random& random, const TensorType& type, int64_t low, int64_t high);
/// Replaces a few elements with NaN, infinities and zeros.
Tensor with_special_values(Random& random, const Tensor& tensor);

}  // namespace wrenlite::test
