#include "lite/load_and_run/report/json.h"

#include <nlohmann/json.hpp>

namespace wrenlite::tool {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMilli = 1e3;
constexpr double kMicro = 1e6;
constexpr double kGiga = 1e9;

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

/// To the nanosecond, which is all that the clock tells.
double in_units(double seconds, double per_second) {
  return std::round(seconds * kGiga) / (kGiga / per_second);
}

template <class Items, class Convert>
Json list_of(const Items& items, const Convert& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json type_json(const TensorType& type) {
  Json json;
  json["type"] = describe(type.dtype);
  json["shape"] = list_of(type.shape, std::identity());
  return json;
}

Json model_json(const ModelInfo& model, bool is_whole) {
  const auto port_json = [](const ModelInfo::Declared& port) {
    return Json{{"name", port.name}, {"declared", port.type}};
  };
  Json json;
  json["inputs"] = list_of(model.inputs, port_json);
  json["outputs"] = list_of(model.outputs, port_json);
  if (!is_whole) return json;
  json["operators"] = model.operators;
  json["parameters"] = model.parameters;
  json["parameter_bytes"] = model.parameter_bytes;
  return json;
}

Json latency_json(const Latency& latency) {
  Json json;
  for (const auto& [key, percent] :
       {std::pair("min", 0), {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}}) {
    json[key] = in_units(latency.percentile(percent), kMilli);
  }
  json["mean"] = in_units(latency.mean(), kMilli);
  json["runs"] = list_of(latency.seconds, [](double time) { return in_units(time, kMilli); });
  return json;
}

Json fault_json(const Fault& fault) {
  return {{"node", fault.node},
          {"operator", fault.op},
          {"kernel", fault.kernel},
          {"value", fault.value},
          {"complaint", fault.complaint}};
}

Json verification_json(const Verification& result) {
  Json json;
  json["passed"] = result.passed();
  json["values"] = result.values;
  json["largest_error"] = result.largest_error;
  json["differences"] = list_of(result.differences, fault_json);
  if (result.first_nan) json["first_nan"] = fault_json(*result.first_nan);
  return json;
}

Json output_json(const OutputResult& output) {
  Json json = type_json(output.type);
  if (output.range.finite > 0) {
    json["min"] = output.range.lowest;
    json["max"] = output.range.highest;
  }
  json["nans"] = output.range.nans;
  if (output.difference) {
    json["as_expected"] = output.difference->matches();
    json["largest_difference"] = output.difference->largest;
    if (!output.difference->matches()) json["complaint"] = output.difference->complaint;
  }
  return json;
}

Json test_json(const TestResult& test) {
  Json json;
  if (!test.name.empty()) json["name"] = test.name;
  json["inputs"] = list_of(test.inputs, type_json);
  json["outputs"] = list_of(test.outputs, output_json);
  if (test.latency) {
    json["latency_ms"] = latency_json(*test.latency);
    json["runs_per_second"] = test.latency->runs_per_second;
  }
  if (test.verification) json["verification"] = verification_json(*test.verification);
  return json;
}

Json machine_json(const Machine& machine) {
  Json json{{"processor", machine.processor}, {"isa", machine.isa}, {"threads", machine.threads}};
  if (machine.peak_rate) json["peak_gflops"] = *machine.peak_rate / kGiga;
  if (machine.bandwidth) {
    json["cache_gb_per_second"] = machine.bandwidth->cache / kGiga;
    json["memory_gb_per_second"] = machine.bandwidth->memory / kGiga;
  }
  return json;
}

Json layer_json(const Layer& layer) {
  Json json{{"name", layer.name}, {"operator", layer.op}, {"kernel", layer.kernel}};
  json["fused"] = list_of(layer.fused, [](const Layer::Fused& node) {
    return Json{{"name", node.name}, {"operator", node.op}};
  });
  json["inputs"] = list_of(layer.inputs, type_json);
  json["outputs"] = list_of(layer.outputs, type_json);
  json["operations"] = layer.operations ? Json(*layer.operations) : Json();
  json["bytes"] = layer.bytes;
  json["ms"] = in_units(layer.seconds, kMilli);
  return json;
}

Json block_json(const ArenaBlock& block) {
  return {{"name", block.name},   {"scratch", block.is_scratch},    {"offset", block.offset},
          {"bytes", block.bytes}, {"first_step", block.first_step}, {"last_step", block.last_step}};
}

Json class_json(const LikelyClass& likely) {
  Json json{{"class", likely.index}, {"probability", likely.probability}};
  if (likely.label) json["label"] = *likely.label;
  return json;
}

void add_results(const Findings& findings, Json& json) {
  json["passed"] = findings.passed();
  json["load_ms"] = in_units(findings.load_seconds, kMilli);
  if (findings.first_run_seconds)
    json["first_run_ms"] = in_units(*findings.first_run_seconds, kMilli);
  json["peak_memory_bytes"] = findings.peak_memory;
  json["networks"] = findings.networks;
  json["tests"] = list_of(findings.tests, test_json);
  if (!findings.classes.empty()) {
    json["classes"] =
        list_of(findings.classes, [](const TopClasses& top) { return list_of(top, class_json); });
  }
  if (!findings.profile) return;
  const Profile& profile = *findings.profile;
  json["plan"] = {{"steps", profile.layers.size()},
                  {"operations", profile.operations},
                  {"arena_bytes", profile.arena_bytes}};
  if (!findings.machine) return;
  json["machine"] = machine_json(*findings.machine);
  json["layers"] = list_of(profile.layers, layer_json);
  json["arena"]["bytes_in_use"] = profile.arena_use;
  json["arena"]["blocks"] = list_of(profile.blocks, block_json);
}

}  // namespace

std::string findings_json(const Findings& findings, int indent) {
  Json json;
  json["path"] = findings.model_path;
  if (findings.model) json["model"] = model_json(*findings.model, !findings.error);
  if (findings.error) {
    json["error"] = *findings.error;
    json["obstacles"] = list_of(findings.obstacles, [](const Obstacle& obstacle) {
      return Json{{"cause", obstacle.cause}, {"nodes", obstacle.nodes}};
    });
  } else {
    add_results(findings, json);
  }
  return to_text(json, indent);
}

std::string trace_json(const Profile& profile, const std::string& model_path) {
  Json events = Json::array();
  const auto add = [&](const char* phase, const std::string& name, double start) -> Json& {
    events.push_back(
        {{"ph", phase}, {"name", name}, {"pid", 1}, {"tid", 1}, {"ts", in_units(start, kMicro)}});
    return events.back();
  };
  add("M", "process_name", 0)["args"]["name"] = model_path;
  add("M", "thread_name", 0)["args"]["name"] = "layers";
  for (size_t step = 0; step < profile.layers.size(); ++step) {
    const Layer& layer = profile.layers[step];
    Json& slice = add("X", layer.name.empty() ? layer.op : layer.name, layer.last_start);
    slice["dur"] = in_units(layer.last_seconds, kMicro);
    slice["cat"] = layer.op;
    slice["args"] = layer_json(layer);
    add("C", "arena", layer.last_start)["args"]["bytes"] = profile.arena_use[step];
  }
  return to_text({{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}}, -1);
}

}  // namespace wrenlite::tool
