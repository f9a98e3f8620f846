#pragma once

#include <optional>
#include <vector>

#include "dnn/core/matmul.h"
#include "dnn/core/memory_pool.h"
#include "dnn/core/window.h"

/// Problems that do the work of several, so that what passes between those stays in the cache.
/// All are float32.
namespace wrenlite::dnn {

/// Convolutions of flat images, each reading the result of the one before. The images between them
/// are dense, and only the last can have a residual.
///
/// Frame: x, residual or null, then each layer's weights and its bias or null -> y.
struct ConvChainProblem {
  std::vector<ConvProblem> layers;

  static size_t weights_input(size_t layer) { return 2 + 2 * layer; }
};

/// One function applied to a running value, which starts as input 0.
struct ChainStep {
  /// Without it, the step is `activation`.
  std::optional<BinaryFunction> function;
  Activation activation;
  /// The other operand of `function`: an input, or else `scalar`.
  std::optional<size_t> input;
  float scalar = 0;
  bool other_comes_first = false;
};

/// Frame: the inputs, which broadcast to y -> y, which may be the same memory as any of them.
/// Binary steps are those with a vector form.
struct ElementwiseChainProblem {
  static constexpr size_t kMaxInputs = 3;

  PooledVector<ChainStep> steps;
  PooledVector<Layout> inputs;
  Layout y;
};

constexpr bool has_vector_form(BinaryFunction function) {
  return accepts(function, DType::f32) && !is_comparison(function);
}

}  // namespace wrenlite::dnn
