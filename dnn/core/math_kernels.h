#pragma once

#include <memory>

#include "dnn/core/distribution.h"
#include "dnn/core/kernel.h"
#include "dnn/core/layout.h"
#include "dnn/core/mersenne_twister.h"

namespace wrenlite {
class Xoroshiro;
}

namespace wrenlite::dnn {

struct ForestProblem;

/// Frame: float64 x {count, size, size} -> y {count}.
struct DeterminantProblem {
  int64_t count = 1;
  int64_t size = 1;
};

/// Frame: float32 x {count, size, size} -> y, likewise. A singular matrix is an Error.
struct MatrixInverseProblem {
  int64_t count = 1;
  int64_t size = 1;
};

/// x = u * diag(s) * vt, for rows >= columns, with s descending and orthonormal vectors.
/// Frame: float32 x {count, rows, columns} -> u likewise, s {count, columns},
/// vt {count, columns, columns}.
struct SvdProblem {
  int64_t count = 1;
  int64_t rows = 1;
  int64_t columns = 1;
};

/// The discrete Fourier transform of each row. The inverse is not divided by the length.
/// Frame: x -> y, both float64 {rows, length, 2}: real and imaginary parts.
struct FourierProblem {
  int64_t rows = 1;
  int64_t length = 1;
  bool inverse = false;
};

/// The inverse of erf, or of erfc. Frame: float32 x {size} -> y.
struct InverseErfProblem {
  int64_t size = 1;
  bool complementary = false;
};

/// Finds the distinct slices of x along the middle axis.
/// Frame: int64 x -> where each first occurs (dynamic), which of them each slice is {length}, how
/// often each occurs (dynamic), all int64.
struct UniqueProblem {
  AxisSplit split;
  /// Whether they are listed in ascending order, not in the order in which they first occur.
  bool sorted = true;
};

/// Frame: nothing -> float32 y {size}, uniform in [0, 1) or standard normal. Each call advances
/// `engine`.
struct RandomProblem {
  int64_t size = 1;
  bool normal = false;
  std::shared_ptr<MersenneTwister> engine;
};

/// MegEngine's random numbers. Each call advances `engine`.
/// Frame: float32 parameters {size}, which are gamma's shape and scale, beta's alpha and beta, or
/// Poisson's rate -> y {size}, which is int32 for a permutation and otherwise float32.
struct RandomDrawProblem {
  int64_t size = 1;
  Distribution distribution = Distribution::uniform;
  std::shared_ptr<Xoroshiro> engine;
};

/// Frame: x, one float32 error -> a copy of x. An error outside [0, tolerance] is an Error.
struct AssertWithinProblem {
  int64_t x_bytes = 0;
  float tolerance = 0;
};

/// The end of a support vector classifier, which has a decision for each pair of classes i < j:
/// terms[i][j - 1] + terms[j][i] + offset. A positive one is a vote for i.
///
/// Frame: terms {rows, classes, classes - 1}, offsets {pairs}, and optionally the slopes and
/// intercepts {pairs} of Platt scaling -> int64 {rows}, the first class with the most votes; the
/// decisions {rows, pairs} or, with Platt scaling, probabilities {rows, classes}. Floats are
/// float32.
struct OneVsOneProblem {
  int64_t rows = 1;
  int64_t classes = 2;
};

/// The part of the kernel table for linear algebra, transforms, random numbers and other rare
/// mathematics. Operands are dense. By default a kernel has no `run`.
class MathKernels {
 public:
  virtual ~MathKernels() = default;

  virtual Kernel determinant(const DeterminantProblem&) const { return {}; }
  virtual Kernel matrix_inverse(const MatrixInverseProblem&) const { return {}; }
  virtual Kernel svd(const SvdProblem&) const { return {}; }
  virtual Kernel fourier(const FourierProblem&, int /*threads*/) const { return {}; }
  virtual Kernel inverse_erf(const InverseErfProblem&) const { return {}; }
  virtual Kernel unique(const UniqueProblem&) const { return {}; }
  virtual Kernel random(const RandomProblem&) const { return {}; }
  virtual Kernel random_draw(const RandomDrawProblem&) const { return {}; }
  virtual Kernel assert_within(const AssertWithinProblem&) const { return {}; }
  virtual Kernel forest(const ForestProblem&, int /*threads*/) const { return {}; }
  virtual Kernel one_vs_one(const OneVsOneProblem&, int /*threads*/) const { return {}; }
};

}  // namespace wrenlite::dnn
