#include "lite/load_and_run/quantize/print_report.h"

#include <algorithm>
#include <filesystem>

#include "lite/load_and_run/text.h"
#include "lite/src/log.h"

namespace wrenlite::tool {
namespace {

using quantize::LayerForm;
using quantize::LayerReport;

constexpr size_t kLayersShown = 5;

void print_size_and_speed(const quantize::Report& report, const std::string& model,
                          const std::string& target) {
  // The original's file can be smaller than its weights: it may hold float16, or name other files.
  const auto before =
      static_cast<double>(std::max<int64_t>(std::filesystem::file_size(model), report.float_bytes));
  const auto after = static_cast<double>(std::filesystem::file_size(target));
  fmt::print("size: {} in float32 -> {} ({:.0f}%)\n", with_prefix(before, "B"),
             with_prefix(after, "B"), 100 * after / before);
  fmt::print("time: {} -> {} (speed-up {:.2f})\n", duration(report.float_seconds),
             duration(report.quantized_seconds), report.float_seconds / report.quantized_seconds);
  if (after >= before) fmt::print("the quantised model is no smaller than the original\n");
  if (!report.is_faster())
    fmt::print("the quantised model is no faster than the original on this processor\n");
}

void print_output(const quantize::OutputReport& output) {
  const quantize::PartReport& worst = output.worst_part();
  fmt::print("{}: error {:.2f}% ({:.1f}% of the spread)", printable(output.title()),
             100 * worst.error, 100 * worst.error_of_spread);
  if (output.parts.size() > 1) fmt::print(" in the worst of {} parts", output.parts.size());
  fmt::print(", largest {:.3g}", output.largest_difference);
  if (output.rows > 0)
    fmt::print(", same top class in {} of {}", output.same_top_class, output.rows);
  if (output.other_shapes > 0)
    fmt::print(", another shape in {}", counted(output.other_shapes, "sample"));
  fmt::print("\n");
  if (output.parts.size() == 1) return;
  for (const quantize::PartReport& part : output.parts) {
    fmt::print("  {}: error {:.2f}% ({:.1f}% of the spread)\n", part.indices, 100 * part.error,
               100 * part.error_of_spread);
  }
}

void print_sensitive_layers(std::vector<LayerReport> layers) {
  std::erase_if(layers, [](const LayerReport& layer) { return !layer.is_sensitive; });
  if (!layers.empty()) fmt::print("layers kept in float, because the outputs suffer otherwise:\n");
  for (const LayerReport& layer : layers) {
    fmt::print("  {}{}\n", printable(layer.name),
               layer.form == LayerForm::int8_weights ? " (weights stored in int8)" : "");
  }
}

void print_worst_layers(std::vector<LayerReport> layers) {
  std::erase_if(layers, [](const LayerReport& layer) { return layer.form != LayerForm::int8; });
  std::stable_sort(layers.begin(), layers.end(),
                   [](const auto& a, const auto& b) { return a.error > b.error; });
  layers.resize(std::min(layers.size(), kLayersShown));
  if (!layers.empty()) fmt::print("layers that lose most (--keep_float leaves them in float):\n");
  for (const LayerReport& layer : layers)
    fmt::print("  {:6.2f}%  {}\n", 100 * layer.error, printable(layer.name));
}

}  // namespace

void print_report(const quantize::Report& report, const std::string& model,
                  const std::string& target, int64_t samples) {
  int64_t in_int8 = 0;
  for (const LayerReport& layer : report.layers) {
    in_int8 += layer.form == LayerForm::int8 ? 1 : 0;
    if (!layer.lacks_range) continue;
    log(WARN, "'{}' stays in float: its input was empty, or held NaN or an infinity",
        printable(layer.name));
  }
  fmt::print("wrote {}: {} of {} in int8, calibrated on {}\n", target, in_int8,
             counted(std::ssize(report.layers), "layer"), counted(samples, "sample"));
  print_size_and_speed(report, model, target);
  for (const quantize::OutputReport& output : report.outputs) print_output(output);
  print_sensitive_layers(report.layers);
  print_worst_layers(report.layers);
}

}  // namespace wrenlite::tool
