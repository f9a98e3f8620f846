#include "graph/editor.h"

namespace wrenlite {

Var Editor::find(std::string_view name) {
  for (const std::vector<Port>* ports : {&graph_.outputs, &graph_.inputs}) {
    for (const Port& port : *ports) {
      if (port.name == name) return {*this, port.value};
    }
  }
  for (ValueId id = 0; id < graph_.values.size(); ++id) {
    if (graph_.values[id].name == name) return {*this, id};
  }
  fail("the graph has no value named '{}'", name);
}

Tensor Editor::make_input(const std::string& name) {
  const ValueId id = find(name).id();
  Tensor constant = graph_.constant(id);
  require(static_cast<bool>(constant), "'{}' is not a constant", name);
  graph_.values[id] = {.name = name};
  graph_.inputs.push_back({name, id, {constant.dtype(), constant.shape()}});
  return constant;
}

}  // namespace wrenlite
