#include "formats/onnx/forest_builder.h"

#include <algorithm>
#include <numeric>

#include "dnn/core/budget.h"
#include "graph/builder.h"

namespace wrenlite::formats::onnx {
namespace {

Var constant_of_records(Builder& builder, const void* records, size_t count, size_t record_bytes) {
  const Shape shape = {static_cast<int64_t>(count),
                       static_cast<int64_t>(record_bytes / sizeof(int64_t))};
  return builder.constant(Tensor::copy_of({{DType::i64, shape}, records}));
}

}  // namespace

std::vector<int64_t> ascending_order(std::span<const dnn::TreeKey> keys) {
  std::vector<int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::is_sorted(keys.begin(), keys.end())) return order;
  // A heapsort is a quarter of the code of std::sort, and files are nearly always in order.
  const auto is_before = [&](int64_t a, int64_t b) {
    return keys[a] != keys[b] ? keys[a] < keys[b] : a < b;
  };
  std::make_heap(order.begin(), order.end(), is_before);
  std::sort_heap(order.begin(), order.end(), is_before);
  return order;
}

ForestBuilder::Subtree ForestBuilder::leaf(std::span<const dnn::LeafWeight> weights) {
  const Subtree node{.threshold = weights_.size()};
  for (const dnn::LeafWeight& weight : weights)
    weights_.push_back({weight.value, weight.target, &weight == &weights.back() ? 0U : 1U});
  return node;
}

void ForestBuilder::place(Subtree node) {
  require(nodes_.size() < INT32_MAX, "the trees have too many nodes");
  if (nodes_.size() % 4096 == 0) checkpoint();
  if (node.is_leaf()) node.next = static_cast<uint32_t>(nodes_.size());
  nodes_.push_back(node);
}

ForestBuilder::Subtree ForestBuilder::split(const dnn::TreeColumn& column, dnn::TreeKey threshold,
                                            Subtree low, Subtree high) {
  int64_t& number = column_numbers_[int64_t{2} * column.feature + column.missing_is_high];
  if (number == 0) {
    columns_.push_back(column);
    number = std::ssize(columns_);
  }
  place(low);
  place(high);
  return {threshold, static_cast<uint32_t>(number), static_cast<uint32_t>(nodes_.size() - 2)};
}

ForestBuilder::Subtree ForestBuilder::search(const dnn::TreeColumn& column,
                                             std::span<const dnn::TreeKey> keys,
                                             FunctionRef<Subtree(int64_t)> found,
                                             Subtree otherwise) {
  std::vector<int64_t> order = ascending_order(keys);
  order.erase(std::unique(order.begin(), order.end(),
                          [&](int64_t a, int64_t b) { return keys[a] == keys[b]; }),
              order.end());
  const auto among = [&](const auto& self, std::span<const int64_t> part) -> Subtree {
    if (part.size() > 1) {
      const Subtree low = self(self, part.first(part.size() / 2));
      const Subtree high = self(self, part.subspan(part.size() / 2));
      return split(column, keys[part[part.size() / 2 - 1]], low, high);
    }
    const dnn::TreeKey key = keys[part[0]];
    // All but the last are reached only by keys up to their own.
    const Subtree rest =
        &part[0] == &order.back() ? split(column, key, found(part[0]), otherwise) : found(part[0]);
    return key == dnn::kLowestKey ? rest : split(column, key - 1, otherwise, rest);
  };
  return order.empty() ? otherwise : among(among, order);
}

Var ForestBuilder::finish(ops::Forest op, std::span<const Subtree> roots, Var x) {
  for (const Subtree& root : roots) place(root);
  op.trees = std::ssize(roots);
  Builder& builder = x.builder();
  const auto constant = [&]<class Record>(const std::vector<Record>& records) {
    return constant_of_records(builder, records.data(), records.size(), sizeof(Record));
  };
  return builder.add(op, {x, constant(nodes_), constant(columns_), constant(weights_)});
}

}  // namespace wrenlite::formats::onnx
