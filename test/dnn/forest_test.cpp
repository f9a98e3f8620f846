#include "dnn/core/forest.h"

#include <catch2/catch.hpp>

#include "dnn/core/math_kernels.h"
#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

template <class Record>
Tensor tensor_of_records(const std::vector<Record>& records) {
  return Tensor::copy_of({{DType::i64, {std::ssize(records), sizeof(Record) / 8}}, records.data()});
}

/// Uneven trees on whole numbers, so that rows often meet a threshold exactly.
class RandomForest {
 public:
  static constexpr int64_t kLargestFeature = 8;

  RandomForest(Random& random, dnn::ForestProblem& p, int64_t most_depth) : random_(random), p_(p) {
    for (int64_t i = 0; i < p.columns; ++i)
      columns.push_back({number_below(p.features), number_below(2)});
    std::vector<dnn::TreeNode> roots;
    for (int64_t i = 0; i < p.trees; ++i) {
      depths_.push_back(0);
      roots.push_back(grow(0, random.between(0, most_depth)));
    }
    for (const dnn::TreeNode& root : roots) place(root);
    p.nodes = std::ssize(nodes);
    p.depths = depths_.data();
  }

  std::vector<dnn::TreeNode> nodes;
  std::vector<dnn::TreeColumn> columns;
  std::vector<dnn::LeafWeight> weights;

 private:
  uint32_t number_below(int64_t bound) {
    return static_cast<uint32_t>(random_.between(0, bound - 1));
  }

  void place(dnn::TreeNode node) {
    if (node.is_leaf()) node.next = static_cast<uint32_t>(nodes.size());
    nodes.push_back(node);
  }

  dnn::TreeNode grow(uint32_t depth, int64_t most_depth) {
    depths_.back() = std::max(depths_.back(), depth);
    if (depth == most_depth || (depth > 2 && random_.between(0, 9) < 4)) {
      const dnn::TreeNode leaf{.threshold = weights.size()};
      do {
        weights.push_back({random_.uniform(-1, 1), number_below(p_.targets), number_below(2)});
      } while (weights.back().has_more != 0);
      return leaf;
    }
    const dnn::TreeNode low = grow(depth + 1, most_depth);
    const dnn::TreeNode high = grow(depth + 1, most_depth);
    place(low);
    place(high);
    const int64_t threshold = random_.between(-kLargestFeature, kLargestFeature);
    return {p_.dtype == DType::i64 ? dnn::tree_key(threshold)
                                   : dnn::tree_key(static_cast<double>(threshold)),
            number_below(p_.columns) + 1, static_cast<uint32_t>(nodes.size() - 2)};
  }

  Random& random_;
  const dnn::ForestProblem& p_;
  std::vector<uint32_t> depths_;
};

TEST_CASE("forests match the reference to the last bit") {
  for_random_cases(150, [](Random& random) {
    using enum dnn::TreeAggregate;
    const bool has_many_trees = random.one_in(6);
    dnn::ForestProblem p{
        .dtype = random.pick({DType::f32, DType::f64, DType::i64}),
        .aggregate = random.pick({sum, sum, min, max}),
        .rows = has_many_trees || random.one_in(2) ? random.extent(20) : random.extent(400),
        .features = random.extent(9),
        .columns = random.extent(12),
        .trees = random.extent(has_many_trees ? 600 : 20),
        .targets = random.pick({1, 1, 2, 5})};
    const RandomForest forest(random, p, random.pick({3, 16}));
    Tensor x = random_whole_numbers(random, {p.dtype, {p.rows, p.features}},
                                    -RandomForest::kLargestFeature, RandomForest::kLargestFeature);
    if (p.dtype == DType::f32) x = with_special_values(random, x);
    const KernelCase test_case{
        .inputs = {x, tensor_of_records(forest.nodes), tensor_of_records(forest.columns),
                   tensor_of_records(forest.weights)},
        .output_extent = p.rows * p.targets,
        .output_type = p.dtype == DType::f32 ? DType::f32 : DType::f64,
        .is_for_cpu_only = true};
    check_against_reference(random, test_case, [&](const dnn::Kernels& k, int threads) {
      return k.math().forest(p, threads);
    });
  });
}

}  // namespace
}  // namespace wrenlite::test
