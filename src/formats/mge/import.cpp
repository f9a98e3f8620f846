#include "formats/mge/import.h"

#include <set>
#include <string>
#include <unordered_map>

#include "formats/mge/operator_table.h"
#include "formats/mge/test_cases.h"

namespace wrenlite::formats::mge {
namespace {

class Importer {
 public:
  Importer(const StoredGraph& stored, const ImportOptions& options)
      : stored_(stored), options_(options) {}

  Graph run() && {
    const std::vector<const Rule*> rules = find_rules(stored_);
    for (size_t i = 0; i < rules.size(); ++i) {
      const StoredOperator& op = stored_.operators[i];
      const std::string name =
          op.name.empty() ? fmt::format("{}#{}", rules[i]->name, i) : std::string(op.name);
      builder_.name_nodes(name);
      with_context([&] { return fmt::format("{} '{}'", rules[i]->name, name); },
                   [&] { lower(op, *rules[i]); });
    }
    require(!stored_.outputs.empty(), "the model has no outputs");
    // The optimiser can merge outputs into one variable, which MegEngine Lite then lists once.
    std::set<std::pair<uint32_t, std::string_view>> listed;
    for (const StoredOutput& output : stored_.outputs) {
      if (listed.emplace(output.variable, output.alias).second) add_output(output);
    }
    return builder_.finish();
  }

 private:
  const Variable& variable(uint32_t id) const {
    require(id < variables_.size(), "variable {} is read before it is made", id);
    require(static_cast<bool>(variables_[id].var),
            "variable {} is one that MegEngine keeps for training, and is not computed", id);
    return variables_[id];
  }

  void lower(const StoredOperator& op, const Rule& rule) {
    std::vector<Variable> inputs;
    inputs.reserve(op.inputs.size());
    for (const uint32_t id : op.inputs) inputs.push_back(variable(id));
    Lowering lowering(builder_, stored_, op, options_, std::move(inputs));
    rule.lower(lowering);

    const std::vector<Variable>& outputs = lowering.outputs();
    require(op.output_names.empty() || op.output_names.size() == outputs.size(),
            "it should have {} outputs, not {}", outputs.size(), op.output_names.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      variables_.push_back(outputs[i]);
      names_.emplace_back();
      if (op.output_names.empty()) continue;
      names_.back() = op.output_names[i];
      has_names_ = true;
      builder_.name_value(outputs[i].var, std::string(op.output_names[i]));
    }
  }

  void add_output(const StoredOutput& output) {
    const Variable& result = variable(output.variable);
    // Files name all their outputs or none, which shows up a miscount of the variables before it.
    require(names_[output.variable] || !has_names_,
            "the .mge file is damaged: its outputs are not the variables that it names");
    std::string name(output.alias.empty() ? names_[output.variable].value_or("") : output.alias);
    if (name.empty()) name = fmt::format("output_{}", builder_.graph().outputs.size());
    builder_.output(std::move(name), result.var, {result.type.dtype});
  }

  const StoredGraph& stored_;
  const ImportOptions& options_;
  Builder builder_;
  std::vector<Variable> variables_;
  std::vector<std::optional<std::string_view>> names_;
  bool has_names_ = false;
};

/// MegEngine Lite lists inputs as a std::unordered_map iterates over them, and programs that feed
/// inputs by index have come to rely on that order.
void order_inputs_as_upstream(std::vector<Port>& inputs) {
  std::unordered_map<std::string, Port> by_name;
  for (const Port& input : inputs) {
    require(by_name.emplace(input.name, input).second, "two inputs are named '{}'", input.name);
  }
  inputs.clear();
  for (auto& entry : by_name) inputs.push_back(std::move(entry.second));
}

}  // namespace

bool recognizes(Bytes bytes) { return starts_with_graph(bytes) || has_test_cases(bytes); }

Graph import_model(Bytes bytes, const ImportOptions& options) {
  require(!has_test_cases(bytes),
          "this .mge file holds test cases beside its model (mgbtest0): run it with load_and_run, "
          "or dump it again without input_data");
  // Compressed values are decoded where they lie. Fetching them later could change tables that
  // overlap them, after those have been verified.
  if (options.compressed_weights) options.fetch(bytes);
  if (options.file != nullptr) fetch_structure(*options.file, bytes);
  const StoredGraph stored = read_graph(bytes);
  Graph graph = Importer(stored, options).run();
  order_inputs_as_upstream(graph.inputs);
  return graph;
}

}  // namespace wrenlite::formats::mge
