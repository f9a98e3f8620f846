// Instance and group normalisation reach a plan as reshapes around a Normalize, with constants that
// scale and shift the channels. One node for all that can work on a channels-last image.

#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/fused/group_norm.h"
#include "ops/layers/normalization.h"
#include "ops/shape/reshape.h"
#include "passes/exactness.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

using dnn::BinaryFunction;

/// The nodes from a Normalize up to `last`, as one normalisation of the image `x`.
struct GroupNormMatch {
  ValueId x = kNoValue;
  const Node* last = nullptr;
  std::vector<float> scale;
  std::vector<float> bias;
};

class GroupNormFuser {
 public:
  explicit GroupNormFuser(Graph& graph) : graph_(graph), matcher_(graph), exactness_(graph) {}

  void fuse(const Node& norm) {
    const auto& op = *norm.op.as<ops::Normalize>();
    const Shape grouped = graph_.type(norm.inputs[0]).shape;
    if (!op.centre || norm.input(1) != kNoValue || norm.input(2) != kNoValue ||
        grouped.contains(0) || grouped.resolve_axis(op.axis) != 2) {
      return;
    }
    // Without a reshape, one axis is a layer normalisation and several are an image's space.
    std::optional<GroupNormMatch> found;
    if (grouped.rank() > 3) found = match(norm, norm.inputs[0]);
    for (ValueId x = norm.inputs[0]; const Node* view = matcher_.producer<ops::Reshape>(x);) {
      x = view->inputs[0];
      if (grouped.rank() == 3 && graph_.type(x).shape == grouped) continue;
      if (auto outer = match(norm, x)) found = std::move(outer);
    }
    if (!found) return;

    rely_on_shapes(norm, *found);
    const auto constant = [&](const std::vector<float>& values) {
      return graph_.add_constant(Tensor::of<float>({std::ssize(values)}, values));
    };
    Node& last = graph_.nodes[found->last - graph_.nodes.data()];
    last = {ops::FusedGroupNorm{.groups = grouped[1], .epsilon = op.epsilon},
            {found->x, constant(found->scale), constant(found->bias)},
            last.outputs,
            norm.name};
  }

 private:
  std::optional<GroupNormMatch> match(const Node& norm, ValueId x) const {
    const Shape& image = graph_.type(x).shape;
    const Shape& grouped = graph_.type(norm.inputs[0]).shape;
    if (image.rank() < 3 || image[0] != grouped[0] || image[1] % grouped[1] != 0)
      return std::nullopt;
    GroupNormMatch so_far{x, &norm, std::vector<float>(image[1], 1), std::vector<float>(image[1])};
    std::optional<GroupNormMatch> longest;
    while (true) {
      const ValueId y = so_far.last->outputs[0];
      const Shape& shape = graph_.type(y).shape;
      if (shape.rank() == 0 || shape[0] != image[0] || exactness_.must_be_exact(y)) return longest;
      if (shape == image) longest = so_far;
      so_far.last = matcher_.only_reader(y);
      if (so_far.last == nullptr) return longest;
      if (!so_far.last->op.as<ops::Reshape>() && !absorb_constant(so_far, y)) return longest;
    }
  }

  /// Whether the last node scales or shifts the channels of `y`. If so, the match now does that.
  bool absorb_constant(GroupNormMatch& match, ValueId y) const {
    const Node& node = *match.last;
    if (node.outputs.empty()) return false;
    const bool scales = matcher_.binary(node.outputs[0], BinaryFunction::mul) != nullptr;
    if (!scales && !matcher_.binary(node.outputs[0], BinaryFunction::add)) return false;
    const Tensor constant = graph_.constant(node.inputs[node.inputs[0] == y ? 1 : 0]);
    const Shape& shape = graph_.type(y).shape;
    if (!constant || graph_.type(node.outputs[0]).shape != shape) return false;
    // It must span the axes of y from 1 on, and no more than the channels do.
    const int missing = shape.rank() - constant.shape().rank();
    int64_t covered = 1;
    for (int axis = 1; covered < constant.size(); covered *= shape[axis++]) {
      if (axis == shape.rank()) return false;
      if (shape[axis] != (axis < missing ? 1 : constant.shape()[axis - missing])) return false;
    }
    const int64_t channels = std::ssize(match.scale);
    if (channels % covered != 0) return false;

    for (int64_t c = 0; c < channels; ++c) {
      const float value = constant.elements<float>()[c / (channels / covered)];
      if (scales) match.scale[c] *= value;
      match.bias[c] = scales ? match.bias[c] * value : match.bias[c] + value;
      if (!is_moderate(match.scale[c]) || !std::isfinite(match.bias[c])) return false;
    }
    return true;
  }

  /// Whether its quotient by any standard deviation is a normal number.
  static bool is_moderate(float scale) {
    return scale == 0 || (std::fabs(scale) > 0x1p-50F && std::fabs(scale) < 0x1p50F);
  }

  /// guard_rewrites() ties the constants to their operands, but cannot see through reshapes.
  void rely_on_shapes(const Node& norm, const GroupNormMatch& match) {
    graph_.rely_on_extent(match.x, 1);
    graph_.rely_on_extent(norm.inputs[0], 1);
    for (const Node* node = &norm;; node = matcher_.only_reader(node->outputs[0])) {
      graph_.rely_on_equal_extents(match.x, 0, node->outputs[0], 0);
      if (node == match.last) break;
    }
    for (int axis = 1; axis < graph_.type(match.x).shape.rank(); ++axis)
      graph_.rely_on_equal_extents(match.x, axis, match.last->outputs[0], axis);
  }

  Graph& graph_;
  Matcher matcher_;
  Exactness exactness_;
};

}  // namespace

void fuse_group_norms(Graph& graph) {
  const auto normalizes = [](const Node& node) { return node.op.as<ops::Normalize>() != nullptr; };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), normalizes)) return;
  GroupNormFuser fuser(graph);
  for (const Node& node : graph.nodes) {
    if (normalizes(node)) fuser.fuse(node);
  }
}

}  // namespace wrenlite::passes
