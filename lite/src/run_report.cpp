#include "lite/src/run_report.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace wrenlite {
namespace {

using Json = nlohmann::json;

Json extents(const Shape& shape) { return std::vector<int64_t>(shape.begin(), shape.end()); }

/// Names come from models, and need not be UTF-8.
std::string to_text(const Json& json) {
  return json.dump(1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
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

std::string RunReport::profile_json() const {
  Json json;
  Json& graph = json["graph_exec"];
  Json& profiler = json["profiler"];
  for (const char* key : {"operator", "var", "mem_chunk"}) graph[key] = Json::object();
  for (const char* key : {"device", "host", "opr_footprint", "opr_internal_pf"}) {
    profiler[key] = Json::object();
  }
  graph["comp_seq"] = Json::array();

  double clock = 0;
  for (const Step& step : steps_) {
    const std::string id = std::to_string(&step - steps_.data());
    graph["comp_seq"].push_back(id);
    Json& node = graph["operator"][id];
    node["id"] = id;
    node["name"] = step.node_name;
    node["type"] = step.operator_name;

    Json& footprint = profiler["opr_footprint"][id];
    int64_t bytes = 0;
    const auto list = [&](const std::vector<Operand>& operands, Json& ids, Json& shapes) {
      ids = shapes = Json::array();
      for (const Operand& operand : operands) {
        ids.push_back(std::to_string(operand.id));
        shapes.push_back(extents(operand.type.shape));
        bytes += operand.type.bytes();
        Json& value = graph["var"][std::to_string(operand.id)];
        value["name"] = operand.name;
        value["dtype"] = describe(operand.type.dtype);
        value["shape"] = shapes.back();
      }
    };
    list(step.inputs, node["input"], footprint["in_shapes"]);
    list(step.outputs, node["output"], footprint["out_shapes"]);
    footprint["memory"] = bytes;
    if (step.operations) footprint["computation"] = *step.operations;
    footprint["param"]["algorithm"] = step.algorithm;

    Json& times = profiler["device"][id]["cpu"];
    times["start"] = times["kern"] = clock;
    times["end"] = clock += step.seconds;
    profiler["host"][id]["worker"] = times;
  }
  return to_text(json);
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
  return to_text(json);
}

}  // namespace wrenlite
