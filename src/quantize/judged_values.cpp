#include "quantize/judged_values.h"

#include <algorithm>

#include "ops/image/non_max_suppression.h"
#include "ops/indexing/nonzero.h"
#include "ops/megengine/cond_take.h"
#include "ops/megengine/nms_keep.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce.h"
#include "ops/shape/reshape.h"
#include "quantize/placement.h"

namespace wrenlite::quantize {
namespace {

bool selects(const Operator& op) {
  return op.as<ops::ArgExtreme>() || op.as<ops::TopK>() || op.as<ops::SignedTopK>() ||
         op.as<ops::Argsort>() || op.as<ops::NonMaxSuppression>() || op.as<ops::NmsKeep>() ||
         op.as<ops::NonZero>() || op.as<ops::CondTake>();
}

class ValueSet {
 public:
  explicit ValueSet(const Graph& graph) : members_(graph.values.size()) {}

  bool has(ValueId id) const { return id != kNoValue && members_[id]; }
  bool has_any(const std::vector<ValueId>& ids) const {
    return std::any_of(ids.begin(), ids.end(), [&](ValueId id) { return has(id); });
  }
  void add(const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) {
      if (id != kNoValue) members_[id] = true;
    }
  }

 private:
  std::vector<bool> members_;
};

}  // namespace

std::vector<Port> judged_values(const Graph& graph) {
  const std::map<size_t, Layer> layers = find_layers(graph);
  ValueSet before_layer(graph);
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[index];
    if (layers.contains(index) || before_layer.has_any(node.outputs)) before_layer.add(node.inputs);
  }

  std::vector<Port> judged;
  const auto judge = [&](const Port& port) {
    const auto is_same = [&](const Port& other) { return other.value == port.value; };
    if (std::none_of(judged.begin(), judged.end(), is_same)) judged.push_back(port);
  };
  ValueSet inexact(graph);
  ValueSet selected(graph);
  std::vector<Port> sources;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const bool reads_inexact = inexact.has_any(node.inputs) && !node.op.as<ops::ShapeOf>();
    if (layers.contains(index) || reads_inexact) inexact.add(node.outputs);
    if (!selected.has_any(node.inputs) &&
        !(reads_inexact && selects(node.op) && !before_layer.has_any(node.outputs)))
      continue;
    selected.add(node.outputs);
    for (const ValueId id : node.inputs) {
      if (!inexact.has(id) || selected.has(id)) continue;
      const std::string& name = graph.values[id].name;
      sources.push_back({name.empty() ? "input of " + node.name : name, id});
    }
  }
  for (const Port& output : graph.outputs) {
    if (!selected.has(output.value)) judge(output);
  }
  std::for_each(sources.begin(), sources.end(), judge);
  return judged;
}

}  // namespace wrenlite::quantize
