#include "formats/mge/operator_table.h"

#include <xxhash.h>

#include <set>
#include <string>
#include <unordered_map>

namespace wrenlite::formats::mge {
namespace {

/// Operators that MegEngine has and we do not. Version 1 stores only a hash of the name.
struct Refusal {
  std::string_view reason;
  std::string_view names;
};

constexpr Refusal kRefusals[] = {
    {"it holds code for another runtime",
     "AtlasRuntimeOpr CambriconRuntimeOpr CustomOpNode ExternCOprRunner MagicMindRuntimeOpr "
     "TensorRTRuntimeOpr"},
    {"it is for training",
     "AdaptivePoolingBackwardV1 AddUpdate BatchNormBackwardV1 Convolution3DBackwardFilter "
     "CorrelationBackwardData1 CorrelationBackwardData2 DeformableConvBackwardDataV1 "
     "DeformableConvBackwardFilterV1 DeformablePSROIPoolingBackward DiagBackward FakeQuantBackward "
     "GeneralNormBackward GroupNormBackward Images2NeibsBackward IndexingRemapBackward "
     "InstanceNormBackward LRNBackward LSQBackward LSTMBackward LayerNormBackward "
     "LocalShareBackwardDataV1 LocalShareBackwardFilterV1 MultiHeadAttnBackward PaddingBackward "
     "PoolingBackwardV1 RNNBackward ROIAlignBackwardV1 ROIPoolingBackward "
     "RegionRestrictedConvolutionBackwardData RegionRestrictedConvolutionBackwardFilter "
     "RemapBackwardDataV1 RemapBackwardMatV1 ResizeBackward ShuffleRNGBackward "
     "SlidingWindowTransposeBackward SoftmaxBackward TQTBackward VirtualGrad "
     "WarpPerspectiveBackwardDataV2 WarpPerspectiveBackwardMatV2 WhereBackward"},
    {"",
     "AffineInt BatchedIncrMeshIndexing BatchedMeshIndexing BatchedSetMeshIndexing "
     "CondExecMark CondExecMarkIfNeed CondExecMerge CondExecPred CondExecPredLogical "
     "DctChannelSelectV1 ExponentialRNG Flip GaussianBlur IncrMeshIndexing IndexingRemap "
     "LocalShareForwardV1 "
     "MaskConvolutionV2 MaskPropagate MeshIndexing MultinomialRNG PersistentOutputStorage Rotate "
     "SetMeshIndexing "
     "Sleep VirtualDep"},
};

/// Stands for an operator that the application was to supply. Its first blob is the real name.
constexpr std::string_view kUserOperator = "dynamic";
constexpr size_t kLongestName = 100;

/// "ReduceV2" gives "Reduce".
std::string_view without_version(std::string_view name) {
  const bool has_version = name[name.size() - 2] == 'V' && name.back() >= '0' && name.back() <= '9';
  return has_version ? name.substr(0, name.size() - 2) : name;
}

/// An operator's id is a hash of its name, but the releases and formats differ in how they spell
/// it.
std::array<uint64_t, 3> type_ids(std::string_view name) {
  const auto hash = [](const std::string& text) {
    constexpr uint64_t kSeed = 20160701;
    return XXH64(text.data(), text.size(), kSeed);
  };
  const std::string base(without_version(name));
  return {hash(base), hash(base + '\0'), hash(std::string(name) + '\0')};
}

bool has_name(const StoredOperator& op, std::string_view name) {
  const std::array<uint64_t, 3> ids = type_ids(name);
  return std::find(ids.begin(), ids.end(), op.type_id) != ids.end();
}

std::unordered_map<uint64_t, const Rule*> rules_by_id() {
  std::unordered_map<uint64_t, const Rule*> table;
  for (const Rules family :
       {attention_rules(), color_rules(), convolution_rules(), detection_rules(),
        elementwise_rules(), generator_rules(), image_rules(), indexing_rules(),
        linear_algebra_rules(), normalization_rules(), pooling_rules(), recurrent_rules(),
        reduction_rules(), relayout_rules(), shape_rules(), source_rules()}) {
    for (const Rule& rule : family) {
      for (const uint64_t id : type_ids(rule.name)) table[id] = &rule;
    }
  }
  return table;
}

std::string describe_unsupported(const StoredOperator& op) {
  if (has_name(op, kUserOperator)) {
    return fmt::format("{} (an application's own)", op.first_blob.substr(0, kLongestName));
  }
  for (const Refusal& refusal : kRefusals) {
    for (std::string_view rest = refusal.names; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
      if (!has_name(op, name)) continue;
      if (refusal.reason.empty()) return std::string(without_version(name));
      return fmt::format("{} ({})", without_version(name), refusal.reason);
    }
  }
  if (op.type_name.empty()) return fmt::format("an unknown one with the id {:016x}", op.type_id);
  return std::string(op.type_name.substr(0, kLongestName));
}

}  // namespace

std::vector<const Rule*> find_rules(const StoredGraph& graph) {
  static const auto* const table = new auto(rules_by_id());
  // More kinds than MegEngine has, so that only a damaged file's list is cut short.
  constexpr size_t kMostListed = 1000;
  std::vector<const Rule*> rules;
  std::set<std::pair<uint64_t, std::string_view>> described;
  std::set<std::string> unsupported;
  for (const StoredOperator& op : graph.operators) {
    if (const auto rule = table->find(op.type_id); rule != table->end()) {
      rules.push_back(rule->second);
    } else if (described.size() < kMostListed &&
               described.emplace(op.type_id, op.first_blob.substr(0, kLongestName)).second) {
      unsupported.insert(describe_unsupported(op));
    }
  }
  std::string list;
  for (const std::string& entry : unsupported) list += (list.empty() ? "" : ", ") + entry;
  require_supported(unsupported.empty(), "the model uses operators that are not supported: {}",
                    list);
  return rules;
}

}  // namespace wrenlite::formats::mge
