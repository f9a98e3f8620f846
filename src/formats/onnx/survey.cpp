#include "formats/onnx/survey.h"

#include <algorithm>
#include <set>

#include "formats/onnx/rules.h"
#include "ops/custom/custom.h"

namespace wrenlite::formats::onnx {
namespace {

/// What a list of nodes comes to when all calls are inlined.
struct Extent {
  int64_t nodes = 0;
  int depth = 0;
  /// Of the functions, counted once per call.
  int64_t bytes = 0;
};

class Surveyor {
 public:
  explicit Surveyor(const proto::Model& model) : model_(model) {
    for (const auto& [key, function] : model.functions) allowed_bytes_ += function.bytes;
  }

  Extent measure(const std::vector<proto::Node>& nodes, int level) {
    check_depth(level);
    Extent total{std::ssize(nodes)};
    const auto include = [&](const Extent& inner) {
      total = {total.nodes + inner.nodes, std::max(total.depth, inner.depth + 1),
               total.bytes + inner.bytes};
      check_depth(level + total.depth);
      require(total.nodes <= kMaxNodes, "the model's functions expand to more than {} nodes",
              kMaxNodes);
      require(total.bytes <= allowed_bytes_, "the model's functions expand by more than {} MiB",
              proto::kMaxGrowthMiB);
    };
    for (const proto::Node& node : nodes) {
      if (const proto::Function* function = model_.function_for(node)) {
        if (!functions_.contains(function)) {
          Extent extent = measure(function->nodes, level + 1);
          extent.bytes += function->bytes;
          functions_[function] = extent;
        }
        include(functions_[function]);
      } else if (find_rule(node.domain, node.op_type) == nullptr) {
        const std::string name = full_name(node);
        if (!ops::find_custom_definition(name)) missing_.insert(name);
      }
      for (const proto::Attribute& attribute : node.attributes) {
        if (attribute.graph) include(measure(attribute.graph->nodes, level + 1));
      }
    }
    return total;
  }

  const std::set<std::string>& missing() const { return missing_; }

 private:
  static void check_depth(int depth) {
    require(depth <= proto::kMaxNesting,
            "functions and subgraphs are recursive, or nested more than {} deep",
            proto::kMaxNesting);
  }

  const proto::Model& model_;
  int64_t allowed_bytes_ = proto::kMaxGrowthMiB << 20;
  std::map<const proto::Function*, Extent> functions_;
  std::set<std::string> missing_;
};

}  // namespace

std::set<std::string> missing_operators(const proto::Model& model) {
  Surveyor surveyor(model);
  surveyor.measure(model.graph.nodes, 1);
  return surveyor.missing();
}

void survey(const proto::Model& model) {
  const std::set<std::string> missing = missing_operators(model);
  std::string names;
  // The file does not say how many channels a block has, so its weights have two meanings.
  require_supported(
      !missing.contains("com.microsoft.nchwc.ReorderOutput"),
      "ONNX Runtime saved this model in a layout for one processor (com.microsoft.nchwc): "
      "open the original, or save it with ORT_ENABLE_EXTENDED");
  for (const std::string& name : missing) names += (names.empty() ? "" : ", ") + name;
  require_supported(missing.empty(), "the model uses operators that are not supported: {}; {}",
                    names, ops::kCustomOperatorHint);
}

}  // namespace wrenlite::formats::onnx
