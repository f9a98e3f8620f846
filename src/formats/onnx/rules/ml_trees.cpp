#include <algorithm>
#include <cmath>
#include <utility>

#include "dnn/core/selection.h"
#include "formats/onnx/forest_builder.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/ml_scores.h"
#include "formats/onnx/stored_trees.h"

namespace wrenlite::formats::onnx {
namespace {

using TreeMode = StoredTrees::Mode;

/// In the order of TreeEnsemble's numbers.
enum class Aggregation : uint8_t { average, sum, min, max };

/// An attribute with an entry for each of `count` nodes or weights.
std::vector<int64_t> integer_column(NodeReader& n, std::string_view name, size_t count) {
  std::vector<int64_t> values = n.integers(name);
  require(values.size() == count, "'{}' has {} entries, not {}", name, values.size(), count);
  return values;
}

std::vector<int64_t> missing_value_flags(NodeReader& n, size_t count) {
  constexpr std::string_view kName = "nodes_missing_value_tracks_true";
  return n.integers(kName).empty() ? std::vector<int64_t>(count) : integer_column(n, kName, count);
}

/// From a list of floats, or from the tensor that stands for it.
std::vector<double> real_column(NodeReader& n, const std::string& name) {
  const std::vector<float> floats = n.reals(name);
  if (n.has(name + "_as_tensor")) return n.tensor(name + "_as_tensor").to_doubles();
  return {floats.begin(), floats.end()};
}

TreeMode named_mode(std::string_view name) {
  static constexpr const char* kNames[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                           "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  if (name == "LEAF") return TreeMode::leaf;
  const auto* found = std::find(std::begin(kNames), std::end(kNames), name);
  require_supported(found != std::end(kNames), "the mode '{}' is not supported", name);
  return static_cast<TreeMode>(found - kNames);
}

/// Finds nodes by the two numbers that the older operators give them.
class NodeIndex {
 public:
  NodeIndex(const std::vector<int64_t>& trees, const std::vector<int64_t>& nodes) {
    for (size_t i = 0; i < trees.size(); ++i) keys_.push_back(key_of(trees[i], nodes[i]));
    order_ = ascending_order(keys_);
  }

  /// The first node of each tree.
  std::vector<int64_t> roots() const {
    std::vector<int64_t> roots;
    for (size_t i = 0; i < order_.size(); ++i) {
      const dnn::TreeKey key = keys_[order_[i]];
      const dnn::TreeKey last = i > 0 ? keys_[order_[i - 1]] : ~key;
      require(key != last, "tree {} has two nodes {}", key >> 32, key & UINT32_MAX);
      if (key >> 32 != last >> 32) roots.push_back(order_[i]);
      roots.back() = std::min(roots.back(), order_[i]);
    }
    return roots;
  }

  int64_t find(int64_t tree, int64_t node) {
    const dnn::TreeKey key = key_of(tree, node);
    // A tree's nodes are usually numbered without gaps, so the last one found tells where to look.
    uint64_t at = last_ + (key - keys_[order_[last_]]);
    if (at >= order_.size() || keys_[order_[at]] != key) {
      at = std::ranges::partition_point(order_, [&](int64_t i) { return keys_[i] < key; }) -
           order_.begin();
      require(at < order_.size() && keys_[order_[at]] == key, "tree {} has no node {}", tree, node);
    }
    return order_[last_ = static_cast<size_t>(at)];
  }

 private:
  static dnn::TreeKey key_of(int64_t tree, int64_t node) {
    require(tree >= 0 && tree <= UINT32_MAX && node >= 0 && node <= UINT32_MAX,
            "tree {} cannot have a node {}", tree, node);
    return static_cast<dnn::TreeKey>(tree) << 32 | static_cast<dnn::TreeKey>(node);
  }

  std::vector<dnn::TreeKey> keys_;
  std::vector<int64_t> order_;
  size_t last_ = 0;
};

/// The trees of a classifier or regressor, whose leaves' attributes start with `prefix`.
StoredTrees read_numbered_trees(NodeReader& n, const std::string& prefix) {
  n.disregard("nodes_hitrates");
  n.disregard("nodes_hitrates_as_tensor");
  const proto::Names modes = n.texts("nodes_modes");
  const size_t count = modes.size();
  const std::vector<double> thresholds = real_column(n, "nodes_values");
  require(count > 0 && thresholds.size() == count, "{} nodes cannot have {} values", count,
          thresholds.size());
  const std::vector<int64_t> tree_ids = integer_column(n, "nodes_treeids", count);
  const std::vector<int64_t> features = integer_column(n, "nodes_featureids", count);
  const std::vector<int64_t> if_true = integer_column(n, "nodes_truenodeids", count);
  const std::vector<int64_t> if_false = integer_column(n, "nodes_falsenodeids", count);
  const std::vector<int64_t> missing = missing_value_flags(n, count);
  NodeIndex index(tree_ids, integer_column(n, "nodes_nodeids", count));

  StoredTrees trees{.nodes = std::vector<StoredTrees::Node>(count), .roots = index.roots()};
  for (size_t i = 0; i < count; ++i) {
    const TreeMode mode = named_mode(modes[i]);
    if (mode == TreeMode::leaf) continue;
    trees.nodes[i] = {mode,
                      missing[i] != 0,
                      features[i],
                      thresholds[i],
                      index.find(tree_ids[i], if_true[i]),
                      index.find(tree_ids[i], if_false[i])};
  }
  const std::vector<double> values = real_column(n, prefix + "_weights");
  const std::vector<int64_t> targets = integer_column(n, prefix + "_ids", values.size());
  const std::vector<int64_t> of_trees = integer_column(n, prefix + "_treeids", values.size());
  const std::vector<int64_t> of_nodes = integer_column(n, prefix + "_nodeids", values.size());
  trees.weights = std::vector<StoredTrees::Weight>(values.size());
  for (int64_t i = std::ssize(values) - 1; i >= 0; --i) {
    int64_t& first = trees.nodes[index.find(of_trees[i], of_nodes[i])].first;
    trees.weights[i] = {targets[i], values[i], std::exchange(first, i)};
  }
  return trees;
}

/// TreeEnsemble's, whose leaves are listed apart. Here they follow the other nodes.
StoredTrees read_indexed_trees(NodeReader& n) {
  n.disregard("nodes_hitrates");
  const std::vector<int64_t> modes = n.tensor("nodes_modes").to_ints();
  const size_t count = modes.size();
  const std::vector<double> thresholds = n.tensor("nodes_splits").to_doubles();
  require(thresholds.size() == count, "{} nodes cannot have {} values", count, thresholds.size());
  const std::vector<int64_t> features = integer_column(n, "nodes_featureids", count);
  const std::vector<int64_t> missing = missing_value_flags(n, count);
  const std::vector<double> values = n.tensor("leaf_weights").to_doubles();
  const std::vector<int64_t> targets = integer_column(n, "leaf_targetids", values.size());
  const auto children = [&](std::string_view indices_name, std::string_view flags_name) {
    std::vector<int64_t> indices = integer_column(n, indices_name, count);
    const std::vector<int64_t> are_leaves = integer_column(n, flags_name, count);
    for (size_t i = 0; i < count; ++i) {
      require(static_cast<uint64_t>(indices[i]) < (are_leaves[i] != 0 ? values.size() : count),
              "'{}' has {}, which is out of range", indices_name, indices[i]);
      if (are_leaves[i] != 0) indices[i] += std::ssize(modes);
    }
    return indices;
  };
  const std::vector<int64_t> if_true = children("nodes_truenodeids", "nodes_trueleafs");
  const std::vector<int64_t> if_false = children("nodes_falsenodeids", "nodes_falseleafs");

  StoredTrees trees{.nodes = std::vector<StoredTrees::Node>(count + values.size()),
                    .roots = n.integers("tree_roots"),
                    .weights = std::vector<StoredTrees::Weight>(values.size())};
  for (const int64_t root : trees.roots)
    require(static_cast<uint64_t>(root) < count, "'tree_roots' has {}, which is out of range",
            root);
  if (n.has("membership_values")) trees.members = n.tensor("membership_values").to_doubles();
  int64_t member = 0;
  for (size_t i = 0; i < count; ++i) {
    require_supported(modes[i] >= 0 && modes[i] <= static_cast<int64_t>(TreeMode::member),
                      "the mode {} is not supported", modes[i]);
    trees.nodes[i] = {static_cast<TreeMode>(modes[i]),
                      missing[i] != 0,
                      features[i],
                      thresholds[i],
                      if_true[i],
                      if_false[i],
                      member};
    for (bool goes_on = trees.nodes[i].mode == TreeMode::member; goes_on; ++member) {
      require(member < std::ssize(trees.members), "'membership_values' has too few sets");
      goes_on = !std::isnan(trees.members[member]);
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    trees.nodes[count + i].first = static_cast<int64_t>(i);
    trees.weights[i] = {targets[i], values[i]};
  }
  return trees;
}

Var aggregate_trees(NodeReader& n, const StoredTrees& trees, int64_t targets, Aggregation how) {
  using enum dnn::TreeAggregate;
  const dnn::TreeAggregate aggregate = how == Aggregation::min   ? min
                                       : how == Aggregation::max ? max
                                                                 : sum;
  const Var y = add_forest(trees, targets, aggregate, as_rows(n.input(0)));
  if (how == Aggregation::average) return y / static_cast<double>(trees.roots.size());
  return aggregate == sum ? y : where(binary(BinaryFunction::equal, y, y), y, scalar_like(y, 0));
}

Var plus_base(NodeReader& n, Var scores, const std::vector<double>& base, int64_t columns) {
  if (base.empty()) return scores;
  require(std::ssize(base) == columns, "{} outputs cannot have {} base values", columns,
          base.size());
  return scores + cast_like(vector_of(n, base), scores);
}

void tree_classifier(NodeReader& n) {
  const Classes classes(n, "classlabels_int64s");
  const StoredTrees trees = read_numbered_trees(n, "class");
  const PostTransform transform = read_post_transform(n);
  const auto has_only = [&](int64_t target) {
    return classes.count() == 2 && std::ranges::all_of(trees.weights, [&](const auto& weight) {
             return weight.target == target;
           });
  };
  // Converters store the score of the second of two classes alone, under the first one's number.
  const bool has_one_score = has_only(0);
  const int64_t columns = has_one_score ? 1 : classes.count();
  std::vector<double> base = real_column(n, "base_values");
  if (classes.count() == 2 && !base.empty()) base = {base[0], base.size() > 1 ? base[1] : 0};
  if (has_one_score && !base.empty()) base.pop_back();
  const Var scores =
      plus_base(n, aggregate_trees(n, trees, columns, Aggregation::sum), base, columns);

  const bool is_probability =
      std::ranges::none_of(trees.weights, [](const auto& weight) { return weight.value < 0; });
  n.gives(
      has_one_score || has_only(1)
          ? classes.by_threshold(slice(scores, 1, columns - 1, columns), is_probability ? 0.5 : 0)
          : classes.of_highest(scores));
  n.gives(cast(has_one_score ? scores_of_two_classes(scores, is_probability, transform)
                             : transform_scores(scores, columns, transform),
               DType::f32));
}

void tree_regressor(NodeReader& n) {
  const int64_t targets = n.integer("n_targets");
  const Aggregation how =
      n.choice("aggregate_function", Aggregation::sum, {"AVERAGE", "SUM", "MIN", "MAX"});
  const Var y = plus_base(n, aggregate_trees(n, read_numbered_trees(n, "target"), targets, how),
                          real_column(n, "base_values"), targets);
  n.gives(cast(transform_scores(y, targets, read_post_transform(n)), DType::f32));
}

void tree_ensemble(NodeReader& n) {
  const int64_t targets = n.integer("n_targets");
  const auto number = [&](std::string_view name, int64_t fallback, auto last) {
    const int64_t value = n.integer(name, fallback);
    require_supported(value >= 0 && value <= static_cast<int64_t>(last), "{} = {} is not supported",
                      name, value);
    return static_cast<decltype(last)>(value);
  };
  const PostTransform transform = number("post_transform", 0, PostTransform::probit);
  require_supported(transform != PostTransform::softmax && transform != PostTransform::logistic,
                    "post_transform 1 and 2 are not supported, because ONNX and ONNX Runtime swap "
                    "their meanings: add a Softmax or Sigmoid node instead");
  const Var y = aggregate_trees(n, read_indexed_trees(n), targets,
                                number("aggregate_function", 1, Aggregation::max));
  n.gives(cast_like(transform_scores(y, targets, transform), n.input(0)));
}

constexpr Rule kMlTreeRules[] = {
    {"TreeEnsemble", tree_ensemble},
    {"TreeEnsembleClassifier", tree_classifier},
    {"TreeEnsembleRegressor", tree_regressor},
};

}  // namespace

Rules ml_tree_rules() { return selected_rules<"onnx", kMlTreeRules>(); }

}  // namespace wrenlite::formats::onnx
