#include "lite/src/prepack.h"

#include <algorithm>

#include "dnn/core/selection.h"
#include "dnn/cpu/isa.h"
#include "dnn/cpu/prepacking.h"
#include "formats/wren/save.h"
#include "lite/src/network_core.h"

namespace wrenlite {
namespace {

std::vector<std::string_view> split_at_commas(std::string_view list) {
  std::vector<std::string_view> items;
  for (size_t begin = 0; begin <= list.size(); begin += items.back().size() + 1) {
    items.push_back(list.substr(begin, list.find(',', begin) - begin));
  }
  return items;
}

void run_once(LoadedModel& model, std::span<const TensorView> inputs, const dnn::Kernels& kernels,
              bool optimize) {
  std::vector<Tensor> outputs(model.graph()->outputs.size());
  Session(model.graph(), {.kernels = &kernels, .optimize = optimize})
      .run(inputs, [&](size_t index, const TensorType& type) {
        return (outputs[index] = Tensor(type)).data();
      });
}

}  // namespace

void save_prepacked(NetworkCore& network, const std::string& path,
                    std::string_view instruction_sets,
                    std::optional<std::span<const TensorView>> inputs) {
  require_selected<"feature", "saving">();
  LoadedModel& model = network.model();
  network.require_no_queued_run();
  const Budget::Scope scope(network.start_work());
  const Settings& settings = network.settings();
  require(settings.config.device_type != LITE_CUDA, "only a network on the CPU can pack weights");
  const dnn::Kernels& own = dnn::cpu_kernels(settings.policy, settings.precision);
  const std::vector<std::string_view> names = split_at_commas(instruction_sets);
  for (const std::string_view name : names) {
    const auto other = dnn::cpu::kernels_that_pack_for(name);
    run_once(model, inputs ? *inputs : model.ports().hold_inputs(),
             name == own.name() ? own : *other, settings.optimize());
  }
  formats::wren::save(*model.graph(), path, [&](std::string_view key) {
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view name) { return dnn::cpu::is_packed_for(key, name); });
  });
}

}  // namespace wrenlite
