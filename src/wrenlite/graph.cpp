#include "wrenlite/graph.h"

#include "dnn/core/platform.h"
#include "dnn/cpu/isa.h"
#include "passes/passes.h"

namespace wrenlite {

Session make_session(Graph graph, int threads) {
  const platform::FloatMode float_mode(platform::Denormals::kept);
  passes::optimize_model(graph);
  return {std::make_shared<const Graph>(std::move(graph)),
          {.kernels = &dnn::cpu_kernels(), .pool = std::make_shared<dnn::ThreadPool>(threads)}};
}

}  // namespace wrenlite
