#include "ops/classical/forest.h"

#include <algorithm>

#include "dnn/core/math_kernels.h"
#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

using dnn::ForestProblem;

template <class Record>
std::span<const Record> records_in(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  require(tensor.dtype() == DType::i64 && shape.rank() == 2 && shape[0] <= INT32_MAX &&
              shape[1] == sizeof(Record) / sizeof(int64_t),
          "{} cannot be a part of a forest", tensor.type());
  return {static_cast<const Record*>(tensor.data()), static_cast<size_t>(shape[0])};
}

/// Checks the nodes, and returns the trees' depths. A constant keeps them, so that planning for
/// another number of rows does not read the nodes again.
const uint32_t* checked_depths(const Tensor& stored, int64_t trees, int64_t columns,
                               int64_t weights) {
  const std::span nodes = records_in<dnn::TreeNode>(stored);
  require(trees > 0 && trees <= std::ssize(nodes), "{} nodes cannot hold {} trees", nodes.size(),
          trees);
  const auto measure = [&] {
    const Buffer all(std::ssize(nodes) * int64_t{sizeof(uint32_t)});
    auto* depths = all.as<uint32_t>();
    for (size_t i = 0; i < nodes.size(); ++i) {
      const dnn::TreeNode& node = nodes[i];
      require(node.is_leaf() ? node.next == i && node.threshold < static_cast<uint64_t>(weights)
                             : node.next + uint64_t{1} < i && node.column <= columns,
              "node {} of the forest has an index that is out of range", i);
      depths[i] = node.is_leaf() ? 0 : std::max(depths[node.next], depths[node.next + 1]) + 1;
    }
    Buffer of_roots(trees * int64_t{sizeof(uint32_t)});
    std::copy_n(depths + nodes.size() - trees, trees, of_roots.as<uint32_t>());
    return of_roots;
  };
  return stored.derived(fmt::format("forest {} {} {}", trees, columns, weights), measure)
      ->as<uint32_t>();
}

/// Once for each constant, likewise.
void check_weights(const Tensor& stored, int64_t targets) {
  const std::span weights = records_in<dnn::LeafWeight>(stored);
  stored.derived(fmt::format("leaves {}", targets), [&] {
    for (const dnn::LeafWeight& weight : weights) {
      require(weight.target < targets && (weight.has_more == 0 || &weight != &weights.back()),
              "a leaf of the forest has an index that is out of range");
    }
    return Buffer();
  });
}

}  // namespace

std::vector<Var> Forest::expand(const ExpandContext& context) const {
  std::vector<Var> inputs = context.inputs();
  const DType given = context.input(0).dtype();
  const DType wanted = compares_integers ? DType::i64 : given == DType::f64 ? given : DType::f32;
  if (given == wanted) return {};
  inputs[0] = cast(inputs[0], wanted);
  return {context.builder().add(*this, inputs)};
}

void Forest::infer(InferContext& context) const {
  const TensorType x = context.input(0);
  require(x.shape.rank() == 2, "expected a matrix of features, got {}", x.shape);
  const std::span columns = records_in<dnn::TreeColumn>(context.value(ForestProblem::kColumns));
  for (const dnn::TreeColumn& column : columns) {
    require(column.feature < x.shape[1], "a tree reads feature {}, but there are only {}",
            column.feature, x.shape[1]);
  }
  const Tensor weights = context.value(ForestProblem::kWeights);
  check_weights(weights, targets);
  checked_depths(context.value(ForestProblem::kNodes), trees, std::ssize(columns),
                 weights.shape()[0]);
  context.set_output(0, {x.dtype == DType::f32 ? x.dtype : DType::f64, {x.shape[0], targets}});
}

dnn::Kernel Forest::bind(const BindContext& context) const {
  const Layout& x = context.input(0);
  const Tensor nodes = context.constant(ForestProblem::kNodes);
  const int64_t columns = context.input(ForestProblem::kColumns).shape[0];
  const int64_t weights = context.input(ForestProblem::kWeights).shape[0];
  return context.kernels().math().forest(
      {x.dtype, aggregate, x.shape[0], x.shape[1], nodes.shape()[0], columns, trees, targets,
       checked_depths(nodes, trees, columns, weights)},
      context.threads());
}

}  // namespace wrenlite::ops
