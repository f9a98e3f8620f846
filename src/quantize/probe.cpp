#include "quantize/probe.h"

#include <utility>

#include "ops/operator_kit.h"
#include "passes/passes.h"
#include "runtime/session.h"

namespace wrenlite::quantize {
namespace {

struct Probe {
  static constexpr std::string_view name = "Probe";
  Look look;

  void infer(InferContext& context) const {
    context.input(0, DType::f32);
    context.set_output(0, {DType::u8, {}});
  }

  void layout(LayoutContext& context) const {
    const AxisOrder order = context.accept_dense(0);
    if (context.has_input(1)) context.accept(1, LayoutRule::dense(order));
  }

  dnn::Kernel bind(const BindContext& context) const {
    return {[look = look, layout = context.input(0)](const dnn::Frame& frame) {
      look(layout, frame);
      *frame.out<uint8_t>(0) = 0;
    }};
  }
};

}  // namespace

void add_probe(Graph& graph, Look look, std::vector<ValueId> values) {
  const ValueId done = graph.add_value({});
  graph.nodes.push_back({Probe{std::move(look)}, std::move(values), {done}});
  graph.outputs.push_back({"", done});
}

void run_probes(Graph graph, const Samples& samples, std::string_view stage,
                const SessionOptions& options) {
  if (graph.outputs.empty()) return;
  passes::optimize_model(graph);
  Session session(std::make_shared<const Graph>(std::move(graph)), options);
  samples.for_each(stage, [&](int64_t, const std::vector<Tensor>& inputs) { session.run(inputs); });
}

}  // namespace wrenlite::quantize
