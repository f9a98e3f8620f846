#include "lite/load_and_run/profile/profiler.h"

#include <algorithm>
#include <map>
#include <set>

#include "lite/load_and_run/profile/arithmetic.h"
#include "lite/src/run_report.h"
#include "ops/shape/view.h"

namespace wrenlite::tool {
namespace {

using Steps = std::vector<const StepInfo*>;

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// A node of the model that has no step of its own was done by the step that wrote the first stored
/// value after it. That value may be seen only as another step's input, if it is a view.
void find_fused_nodes(const Steps& steps, const ModelNodes& nodes, std::vector<Layer>& layers) {
  std::set<std::string_view> step_names;
  for (const StepInfo* step : steps) {
    // A copy between layouts only borrows the name of the node that it serves.
    if (step->operator_name != ops::Copy::name) step_names.insert(step->node_name);
  }
  std::set<const ModelNodes::Entry*> visited;
  std::vector<std::map<size_t, const ModelNodes::Entry*>> claimed(layers.size());
  const auto claim = [&](std::string_view value, int64_t step) {
    std::vector<const ModelNodes::Entry*> pending = {nodes.producer(value)};
    while (!pending.empty()) {
      const ModelNodes::Entry* node = pending.back();
      pending.pop_back();
      if (node == nullptr || node->is_static || node->has_subgraphs) continue;
      const bool is_own = node->name == layers[step].name;
      if ((!is_own && step_names.contains(node->name)) || !visited.insert(node).second) continue;
      if (!is_own && !node->is_view) claimed[step][node->position] = node;
      pending.insert(pending.end(), node->sources.begin(), node->sources.end());
    }
  };

  std::map<int64_t, int64_t> last_writers;
  for (const StepInfo* step : steps) {
    for (const StepInfo::Operand& input : step->inputs) {
      if (last_writers.contains(input.block.id)) claim(input.name, last_writers[input.block.id]);
    }
    for (const StepInfo::Operand& output : step->outputs) {
      claim(output.name, last_writers[output.block.id] = step->index);
    }
  }
  for (size_t step = 0; step < layers.size(); ++step) {
    std::vector<Layer::Fused>& fused = layers[step].fused;
    for (const auto& [position, node] : claimed[step]) {
      // One node of the file may have been imported as several.
      if (fused.empty() || fused.back().name != node->name) fused.push_back({node->name, node->op});
    }
  }
}

std::vector<ArenaBlock> find_arena_blocks(const Steps& steps) {
  std::vector<ArenaBlock> blocks;
  std::map<int64_t, size_t> places;
  for (const StepInfo* step : steps) {
    const auto add = [&](std::string_view name, bool is_scratch, const StepInfo::Block& block) {
      blocks.push_back({std::string(name), is_scratch, block.arena_offset.value(), block.bytes,
                        step->index, step->index});
    };
    for (const auto* operands : {&step->inputs, &step->outputs}) {
      for (const StepInfo::Operand& operand : *operands) {
        if (!operand.block.arena_offset || operand.block.bytes == 0) continue;
        if (places.try_emplace(operand.block.id, blocks.size()).second) {
          add(operand.name.empty() ? step->node_name : operand.name, false, operand.block);
        }
        blocks[places[operand.block.id]].last_step = step->index;
      }
    }
    if (step->scratch.bytes > 0 && step->scratch.arena_offset) {
      add(step->node_name, true, step->scratch);
    }
  }
  return blocks;
}

/// A result that overwrites its input shares that block's offset, and counts once.
std::vector<int64_t> find_arena_use(const std::vector<ArenaBlock>& blocks, size_t step_count) {
  std::vector<int64_t> use(step_count + 1);
  std::map<int64_t, int64_t> last_step_at_offset;
  for (const ArenaBlock& block : blocks) {
    int64_t& taken_until = last_step_at_offset.try_emplace(block.offset, -1).first->second;
    use[std::max(block.first_step, taken_until + 1)] += block.bytes;
    taken_until = std::max(taken_until, block.last_step);
    use[taken_until + 1] -= block.bytes;
  }
  for (size_t step = 1; step < step_count; ++step) use[step] += use[step - 1];
  use.pop_back();
  return use;
}

}  // namespace

Profiler::Step::Step(const StepInfo& step)
    : info(step),
      layer{.name = std::string(step.node_name),
            .op = label_of(step.node->op),
            .kernel = std::string(step.algorithm),
            .operations = count_operations(step),
            .bytes = count_bytes(step)} {
  const auto keep = [&](std::string_view& text) { text = texts.emplace_back(text); };
  for (std::string_view* text : {&info.node_name, &info.operator_name, &info.algorithm})
    keep(*text);
  for (StepInfo::Operand& input : info.inputs) {
    keep(input.name);
    layer.inputs.push_back(input.layout);
  }
  for (StepInfo::Operand& output : info.outputs) {
    keep(output.name);
    layer.outputs.push_back(output.layout);
  }
}

bool Profiler::Step::is_same_as(const StepInfo& step) const {
  const auto is_same = [](const StepInfo::Operand& a, const StepInfo::Operand& b) {
    return a.id == b.id && a.layout.shape == b.layout.shape &&
           a.block.arena_offset == b.block.arena_offset;
  };
  const auto are_same = [&](const auto& a, const auto& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), is_same);
  };
  return step.node_name == info.node_name && step.operator_name == info.operator_name &&
         are_same(step.inputs, info.inputs) && are_same(step.outputs, info.outputs);
}

void Profiler::on_step(const StepInfo& step) {
  const size_t index = step.index;
  if (index >= steps_.size() || !steps_[index]->is_same_as(step)) {
    steps_.resize(index);
    steps_.push_back(std::make_unique<Step>(step));
  }
  step_count_ = index + 1;
  Step& known = *steps_[index];
  known.info.start = step.start;
  known.info.seconds = step.seconds;
  known.times.push_back(step.seconds);
}

std::vector<const StepInfo*> Profiler::last_run() const {
  std::vector<const StepInfo*> run(step_count_);
  for (size_t i = 0; i < step_count_; ++i) run[i] = &steps_[i]->info;
  return run;
}

Profile Profiler::profile(const ModelNodes& nodes) const {
  const Steps run = last_run();
  Profile profile;
  for (const StepInfo* step : run) {
    Layer& layer = profile.layers.emplace_back(steps_[step->index]->layer);
    layer.seconds = median(steps_[step->index]->times);
    layer.last_start = std::chrono::duration<double>(step->start - run[0]->start).count();
    layer.last_seconds = step->seconds;
    profile.seconds += layer.seconds;
    profile.operations += layer.operations.value_or(0);
    profile.arena_bytes = std::max(profile.arena_bytes, step->arena_bytes);
  }
  find_fused_nodes(run, nodes, profile.layers);
  profile.blocks = find_arena_blocks(run);
  profile.arena_use = find_arena_use(profile.blocks, run.size());
  return profile;
}

std::string Profiler::megengine_json() const {
  RunReport report;
  for (const StepInfo* step : last_run()) report.add(*step, steps_[step->index]->layer.operations);
  return report.profile_json();
}

}  // namespace wrenlite::tool
