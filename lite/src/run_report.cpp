// The reports are written as text. A tree of JSON would slow each run down, and destroying one
// allocates, which ends the process if memory has run out.

#include "lite/src/run_report.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace wrenlite {
namespace {

/// Names come from models, and need not be UTF-8.
std::string json_string(const std::string& name) {
  using Json = nlohmann::json;
  return Json(name).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

/// Adds an item to a list that has commas between its items.
template <class... Args>
void append(std::string& list, fmt::format_string<const Args&...> item, const Args&... args) {
  if (!list.empty()) list += ',';
  list += fmt::vformat(format_text(item), fmt::make_format_args(args...));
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
  struct Life {
    const Operand* operand;
    int64_t first_step;
    int64_t last_step;
  };
  std::map<int64_t, Life> lives;
  std::string names;
  std::string scratch;
  for (int64_t index = 0; const Step& step : steps_) {
    append(names, "\n {}",
           json_string(fmt::format("{}{{{}}}", step.node_name, step.operator_name)));
    if (step.scratch.bytes > 0 && step.scratch.arena_offset) {
      append(scratch,
             "\n "
             R"({{"step":{},"offset":{},"bytes":{}}})",
             index, *step.scratch.arena_offset, step.scratch.bytes);
    }
    for (const auto* operands : {&step.inputs, &step.outputs}) {
      for (const Operand& operand : *operands) {
        if (!operand.block.arena_offset) continue;
        Life& life = lives.try_emplace(operand.block.id, Life{&operand, index}).first->second;
        if (operand.id == operand.block.id) life.operand = &operand;
        life.last_step = index;
      }
    }
    ++index;
  }
  std::string values;
  for (const auto& [id, life] : lives) {
    append(values,
           "\n "
           R"({{"name":{},"offset":{},"bytes":{},"first_step":{},"last_step":{}}})",
           json_string(life.operand->name), life.operand->block.arena_offset.value_or(0),
           life.operand->block.bytes, life.first_step, life.last_step);
  }
  return fmt::format(R"({{"arena_bytes":{},"steps":[{}],"values":[{}],"scratch":[{}]}})"
                     "\n",
                     arena_bytes_, names, values, scratch);
}

}  // namespace wrenlite
