#include "passes/differentiate.h"

#include "graph/editor.h"
#include "ops/gradients/backpropagate.h"

namespace wrenlite::passes {

Graph differentiate(const Graph& graph, const std::string& output,
                    const std::vector<std::string>& values) {
  Editor builder(graph);
  std::vector<Var> xs;
  xs.reserve(values.size());
  for (const std::string& name : values) xs.push_back(builder.find(name));
  const Var y = builder.find(output);
  const std::vector<Var> found =
      backpropagate(builder, {y}, {builder.input("gradient of " + output)}, xs);
  for (size_t i = 0; i < xs.size(); ++i) {
    builder.output("gradient of " + values[i], found[i] ? found[i] : filled_like(xs[i], 0));
  }
  return builder.finish();
}

}  // namespace wrenlite::passes
