#include "lite/src/run_report.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace wrenlite {
namespace {

using Json = nlohmann::json;

/// Names come from models, and need not be UTF-8.
std::string to_text(const Json& json) {
  return json.dump(1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string json_string(const std::string& name) { return to_text(name); }

/// Adds an item to a list that has commas between its items.
template <class... Args>
void append(std::string& list, fmt::format_string<const Args&...> item, const Args&... args) {
  if (!list.empty()) list += ',';
  list += fmt::vformat(item, fmt::make_format_args(args...));
}

std::string extents(const Shape& shape) {
  std::string list;
  for (const int64_t extent : shape) append(list, "{}", extent);
  return list;
}

}  // namespace

void RunReport::add(const StepInfo& step, std::optional<double> operations) {
  const auto copy = [&](const std::vector<StepInfo::Operand>& operands) {
    std::vector<Operand> result;
    result.reserve(operands.size());
    for (const StepInfo::Operand& operand : operands) {
      result.push_back({operand.id, std::string(operand.name), operand.layout, operand.block});
    }
    return result;
  };
  steps_.push_back({std::string(step.node_name), std::string(step.operator_name),
                    std::string(step.algorithm), copy(step.inputs), copy(step.outputs),
                    step.scratch, step.seconds, operations});
  arena_bytes_ = std::max(arena_bytes_, step.arena_bytes);
}

// Written as text, since building a tree of JSON after every run would slow the model down.
std::string RunReport::profile_json() const {
  std::string sequence;
  std::string operators;
  std::string footprints;
  std::string device_times;
  std::string host_times;
  std::map<int64_t, const Operand*> values;
  double clock = 0;
  for (const Step& step : steps_) {
    int64_t bytes = 0;
    const auto list = [&](const std::vector<Operand>& operands) {
      std::pair<std::string, std::string> ids_and_shapes;
      for (const Operand& operand : operands) {
        append(ids_and_shapes.first, R"("{}")", operand.id);
        append(ids_and_shapes.second, "[{}]", extents(operand.type.shape));
        bytes += operand.type.bytes();
        values[operand.id] = &operand;
      }
      return ids_and_shapes;
    };
    const auto [inputs, input_shapes] = list(step.inputs);
    const auto [outputs, output_shapes] = list(step.outputs);
    const int64_t id = &step - steps_.data();
    append(sequence, R"("{}")", id);
    append(operators,
           R"("{0}":{{"id":"{0}","name":{1},"type":"{2}","input":[{3}],"output":[{4}]}})", id,
           json_string(step.node_name), step.operator_name, inputs, outputs);
    append(
        footprints,
        R"("{}":{{"in_shapes":[{}],"out_shapes":[{}],"memory":{},{}"param":{{"algorithm":"{}"}}}})",
        id, input_shapes, output_shapes, bytes,
        step.operations ? fmt::format(R"("computation":{},)", *step.operations) : "",
        step.algorithm);
    const std::string times =
        fmt::format(R"({{"start":{0},"kern":{0},"end":{1}}})", clock, clock + step.seconds);
    append(device_times, R"("{}":{{"cpu":{}}})", id, times);
    append(host_times, R"("{}":{{"worker":{}}})", id, times);
    clock += step.seconds;
  }
  std::string variables;
  for (const auto& [id, value] : values) {
    append(variables, R"("{}":{{"name":{},"dtype":"{}","shape":[{}]}})", id,
           json_string(value->name), value->type.dtype, extents(value->type.shape));
  }
  return fmt::format(
      R"({{"graph_exec":{{"comp_seq":[{}],"operator":{{{}}},"var":{{{}}},"mem_chunk":{{}}}},)"
      R"("profiler":{{"device":{{{}}},"host":{{{}}},"opr_footprint":{{{}}},"opr_internal_pf":{{}}}}}})"
      "\n",
      sequence, operators, variables, device_times, host_times, footprints);
}

std::string RunReport::memory_json() const {
  std::map<int64_t, Json> values;
  Json json;
  json["arena_bytes"] = arena_bytes_;
  json["steps"] = json["values"] = json["scratch"] = Json::array();
  for (const Step& step : steps_) {
    const size_t index = json["steps"].size();
    json["steps"].push_back(fmt::format("{}{{{}}}", step.node_name, step.operator_name));
    if (step.scratch.bytes > 0 && step.scratch.arena_offset) {
      json["scratch"].push_back(
          {{"step", index}, {"offset", *step.scratch.arena_offset}, {"bytes", step.scratch.bytes}});
    }
    for (const auto* operands : {&step.inputs, &step.outputs}) {
      for (const Operand& operand : *operands) {
        if (!operand.block.arena_offset) continue;
        Json& value = values[operand.block.id];
        if (value.is_null() || operand.id == operand.block.id) value["name"] = operand.name;
        if (!value.contains("first_step")) value["first_step"] = index;
        value["last_step"] = index;
        value["offset"] = *operand.block.arena_offset;
        value["bytes"] = operand.block.bytes;
      }
    }
  }
  for (auto& [id, value] : values) json["values"].push_back(std::move(value));
  return to_text(json) + '\n';
}

}  // namespace wrenlite
