// Exporters of causal and of TensorFlow's "same" convolutions pad with a node of its own, which
// copies the image. The convolution's own padding costs nothing.

#include "ops/layers/conv.h"
#include "ops/shape/pad.h"
#include "passes/matcher.h"
#include "passes/passes.h"

namespace wrenlite::passes {
namespace {

// Larger ones are left to Pad, whose limits differ from a window's.
constexpr int64_t kMaxFoldedPad = 1 << 20;

/// The beginnings and then the ends, if the node adds zeros to all `rank` axes by constant amounts.
std::vector<int64_t> zero_pads(const Graph& graph, const Matcher& matcher, const Node& node,
                               int rank) {
  const Tensor pads = graph.constant(node.input(1));
  const bool adds_zeros = node.op.as<ops::Pad>()->mode == ops::PadMode::constant &&
                          (node.input(2) == kNoValue || matcher.scalar(node.input(2)) == 0.0);
  if (!adds_zeros || node.input(3) != kNoValue || !pads ||
      pads.type() != TensorType{DType::i64, {int64_t{2} * rank}})
    return {};
  const std::span<const int64_t> amounts = pads.elements<int64_t>();
  return {amounts.begin(), amounts.end()};
}

bool add_pads(Dims& own, std::span<const int64_t> more) {
  const auto rank = static_cast<int>(more.size() - 2);
  if (own.rank() == 0) own = Dims::filled(rank, 0);
  if (own.rank() != rank || more[0] != 0 || more[1] != 0) return false;
  for (int i = 0; i < rank; ++i) {
    const auto [least, most] = std::minmax(own[i], more[i + 2]);
    if (least < 0 || most > kMaxFoldedPad) return false;
    own[i] += more[i + 2];
  }
  return true;
}

}  // namespace

void fold_zero_padding(Graph& graph) {
  const Matcher matcher(graph);
  for (Node& node : graph.nodes) {
    const Node* pad = node.op.as<ops::Conv>() ? matcher.producer<ops::Pad>(node.input(0)) : nullptr;
    const Tensor weights = graph.constant(node.input(1));
    if (pad == nullptr || !weights || weights.shape().rank() < 3) continue;
    ops::Conv conv = *node.op.as<ops::Conv>();
    const std::vector<int64_t> pads = zero_pads(graph, matcher, *pad, weights.shape().rank());
    if (pads.empty() || conv.window.auto_pad != ops::AutoPad::none ||
        !add_pads(conv.window.pads_begin, std::span(pads).first(pads.size() / 2)) ||
        !add_pads(conv.window.pads_end, std::span(pads).last(pads.size() / 2)))
      continue;
    node.op = conv;
    node.inputs[0] = pad->input(0);
  }
}

}  // namespace wrenlite::passes
