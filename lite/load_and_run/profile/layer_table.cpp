#include "lite/load_and_run/profile/layer_table.h"

#include <algorithm>
#include <map>

#include "lite/load_and_run/text.h"

namespace wrenlite::tool {
namespace {

constexpr size_t kNameWidth = 36;
constexpr size_t kFusedShown = 3;

/// A layer, or the sum of several.
struct Row {
  std::vector<std::string> description;
  double seconds = 0;
  double operations = 0;
  int64_t layers = 0;

  void add(const Layer& layer) {
    seconds += layer.seconds;
    operations += layer.operations.value_or(0);
    ++layers;
  }
};

std::string describe_fused(const std::vector<Layer::Fused>& fused) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(fused.size(), kFusedShown); ++i) parts.push_back(fused[i].op);
  if (fused.size() > kFusedShown) parts.push_back(fmt::format("+{}", fused.size() - kFusedShown));
  return joined(parts, " ");
}

void print_rows(std::vector<Row> rows, size_t count, const std::vector<std::string>& titles,
                const Profile& profile, const Machine& machine) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.seconds > b.seconds; });
  if (rows.size() > count + 1) {
    Row rest{{fmt::format("({} more)", rows.size() - count)}};
    for (; rows.size() > count; rows.pop_back()) {
      rest.seconds += rows.back().seconds;
      rest.operations += rows.back().operations;
    }
    rows.push_back(rest);
  }

  Table table(">>>>" + std::string(titles.size(), '<'));
  const auto add = [&](std::vector<std::string> cells, const std::vector<std::string>& more) {
    cells.insert(cells.end(), more.begin(), more.end());
    table.add(std::move(cells));
  };
  add({"time", "share", "GFLOP/s", "of peak"}, titles);
  for (const Row& row : rows) {
    const double rate = row.seconds > 0 ? row.operations / row.seconds : 0;
    add({duration(row.seconds), fmt::format("{:.1f}%", 100 * row.seconds / profile.seconds),
         rate > 0 ? fmt::format("{:.1f}", rate / 1e9) : "",
         rate > 0 && machine.peak_rate ? fmt::format("{:.0f}%", 100 * rate / *machine.peak_rate)
                                       : ""},
        row.description);
  }
  table.print();
}

}  // namespace

void print_layers(const Profile& profile, const Machine& machine, size_t count) {
  fmt::print("layers: {} in {}", counted(std::ssize(profile.layers), "step"),
             duration(profile.seconds));
  if (profile.seconds == 0) return fmt::print("\n");
  const double rate = profile.operations / profile.seconds;
  fmt::print(", {:.1f} GFLOP/s", rate / 1e9);
  if (machine.peak_rate) {
    fmt::print(", {:.0f}% of the peak of {:.0f} ({}, {})", 100 * rate / *machine.peak_rate,
               *machine.peak_rate / 1e9, machine.processor, counted(machine.threads, "thread"));
  }
  fmt::print("\n");

  std::vector<Row> rows;
  std::map<std::string, Row> by_operator;
  for (const Layer& layer : profile.layers) {
    rows.push_back({{abridged(layer.name, kNameWidth), layer.op, layer.kernel,
                     describe(layer.outputs[0].shape), describe_fused(layer.fused)}});
    rows.back().add(layer);
    by_operator[layer.op].add(layer);
  }
  print_rows(rows, count, {"node", "operator", "kernel", "output", "fused"}, profile, machine);

  rows.clear();
  for (auto& [op, row] : by_operator) {
    row.description = {op, std::to_string(row.layers)};
    rows.push_back(row);
  }
  fmt::print("by operator:\n");
  print_rows(rows, count, {"operator", "steps"}, profile, machine);
}

}  // namespace wrenlite::tool
