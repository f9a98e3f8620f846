#include "formats/onnx/stored_trees.h"

#include <cmath>
#include <utility>

#include "formats/onnx/forest_builder.h"

namespace wrenlite::formats::onnx {
namespace {

class TreeTranslator {
 public:
  TreeTranslator(const StoredTrees& trees, const ops::Forest& op)
      : trees_(trees), op_(op), states_(trees.nodes.size()) {
    for (const Node& node : trees.nodes) {
      if (node.mode == Mode::leaf) continue;
      count_parent(node.if_true);
      count_parent(node.if_false);
    }
    for (const int64_t root : trees.roots) count_parent(root);
  }

  Var finish(Var x) {
    std::vector<Subtree> roots;
    for (const int64_t root : trees_.roots) roots.push_back(translate_tree(root));
    return builder_.finish(op_, roots, x);
  }

 private:
  using Mode = StoredTrees::Mode;
  using Node = StoredTrees::Node;
  using Subtree = ForestBuilder::Subtree;

  struct State {
    Subtree subtree;
    bool has_parent = false;
    bool is_shared = false;
    /// From when its children are sought until it is translated.
    bool is_open = false;
    bool is_done = false;
  };

  void count_parent(int64_t index) {
    require(index >= 0 && index < std::ssize(states_), "a tree refers to a node that is not there");
    states_[index].is_shared = std::exchange(states_[index].has_parent, true);
  }

  /// LightGBM's converter spells a set of categories as a chain of tests for equality.
  const Node* next_in_chain(const Node& node) const {
    const Node& next = trees_.nodes[node.if_false];
    const bool continues = node.mode == Mode::eq && next.mode == Mode::eq &&
                           next.feature == node.feature && next.if_true == node.if_true &&
                           !states_[node.if_false].is_shared;
    return continues ? &next : nullptr;
  }

  /// With a stack of its own, because a tree can be as deep as the file is long.
  Subtree translate_tree(int64_t root) {
    std::vector<int64_t> path = {root};
    while (!path.empty()) {
      const Node& node = trees_.nodes[path.back()];
      State& state = states_[path.back()];
      if (!state.is_done && !state.is_open && node.mode != Mode::leaf) {
        state.is_open = true;
        const Node* last = &node;
        while (const Node* next = next_in_chain(*last)) last = next;
        for (const int64_t child : {last->if_false, node.if_true}) {
          require(!states_[child].is_open, "a tree has a cycle");
          path.push_back(child);
        }
        continue;
      }
      if (!state.is_done) state.subtree = node.mode == Mode::leaf ? leaf(node) : branch(node);
      state.is_open = false;
      state.is_done = true;
      path.pop_back();
    }
    return states_[root].subtree;
  }

  Subtree leaf(const Node& node) {
    const bool sums = op_.aggregate == dnn::TreeAggregate::sum;
    weights_.clear();
    for (int64_t i = node.first; i != StoredTrees::kNone; i = trees_.weights[i].next) {
      const StoredTrees::Weight& weight = trees_.weights[i];
      require(weight.target >= 0 && weight.target < op_.targets,
              "a leaf has a weight for output {}, but there are only {}", weight.target,
              op_.targets);
      if (!sums || weight.value != 0)
        weights_.push_back({weight.value, static_cast<uint32_t>(weight.target)});
    }
    if (weights_.empty()) weights_.push_back({sums ? 0 : NAN});
    return builder_.leaf(weights_);
  }

  Subtree branch(const Node& node) {
    require(node.feature >= 0 && node.feature <= INT32_MAX, "a tree reads feature {}",
            node.feature);
    if (node.mode >= Mode::eq) return membership(node);
    const bool high_is_true = node.mode == Mode::gte || node.mode == Mode::gt;
    const bool is_equal_high = node.mode == Mode::lt || node.mode == Mode::gte;
    dnn::TreeKey threshold = high_is_true ? dnn::kHighestKey - 1 : dnn::kLowestKey;
    if (!std::isnan(node.threshold))
      threshold = dnn::tree_key(node.threshold) - (is_equal_high ? 1 : 0);
    return builder_.split(column_of(node, node.missing_is_true == high_is_true), threshold,
                          states_[high_is_true ? node.if_false : node.if_true].subtree,
                          states_[high_is_true ? node.if_true : node.if_false].subtree);
  }

  Subtree membership(const Node& node) {
    std::vector<dnn::TreeKey> keys;
    const Node* last = nullptr;
    bool missing_is_in = false;
    for (const Node* link = &node; link != nullptr; link = next_in_chain(*link)) {
      last = link;
      // NaN differs from everything, so BRANCH_NEQ is true for it in any case.
      missing_is_in |= link->missing_is_true && node.mode != Mode::neq;
      if (node.mode != Mode::member && !std::isnan(link->threshold))
        keys.push_back(dnn::tree_key(link->threshold));
    }
    if (node.mode == Mode::member) {
      for (int64_t i = node.first; !std::isnan(trees_.members[i]); ++i)
        keys.push_back(dnn::tree_key(trees_.members[i]));
    }
    if (missing_is_in) keys.push_back(dnn::kLowestKey);
    Subtree inside = states_[node.if_true].subtree;
    Subtree outside = states_[last->if_false].subtree;
    if (node.mode == Mode::neq) std::swap(inside, outside);
    return builder_.search(
        column_of(node, false), keys, [&](int64_t) { return inside; }, outside);
  }

  static dnn::TreeColumn column_of(const Node& node, bool missing_is_high) {
    return {static_cast<uint32_t>(node.feature), missing_is_high ? 1U : 0U};
  }

  const StoredTrees& trees_;
  ops::Forest op_;
  std::vector<State> states_;
  std::vector<dnn::LeafWeight> weights_;
  ForestBuilder builder_;
};

}  // namespace

Var add_forest(const StoredTrees& trees, int64_t targets, dnn::TreeAggregate aggregate, Var x) {
  require(!trees.roots.empty(), "there are no trees");
  require(targets > 0 && targets <= INT32_MAX, "the trees cannot have {} outputs", targets);
  return TreeTranslator(trees, {.targets = targets, .aggregate = aggregate}).finish(x);
}

}  // namespace wrenlite::formats::onnx
