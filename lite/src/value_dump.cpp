#include "lite/src/value_dump.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "dnn/reference/kernels.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"

namespace wrenlite {
namespace {

constexpr size_t kElementsShown = 5;

std::string summarize(const std::vector<double>& values) {
  std::string text = "[";
  for (size_t i = 0; i < std::min(values.size(), kElementsShown); ++i) {
    text += fmt::format("{}{:.4g}", i == 0 ? "" : ", ", values[i]);
  }
  text += values.size() > kElementsShown ? ", ...]" : "]";
  if (values.empty()) return text;

  const auto count = static_cast<double>(values.size());
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double deviations = 0;
  for (double value : values) deviations += (value - mean) * (value - mean);
  return fmt::format(
      "{}min={:.3g} max={:.3g} mean={:.3g} l2={:.3g} sd={}", text, *lowest, *highest, mean,
      std::sqrt(deviations / count + mean * mean),
      count > 1 ? fmt::format("{:.3g}", std::sqrt(deviations / (count - 1))) : "N/A");
}

/// MegEngine's code where it has the type, and else 100 plus the LiteDataType.
uint32_t type_code(DType dtype) {
  switch (dtype) {
    case DType::f32: return 0;
    case DType::u8: return 1;
    case DType::i8: return 2;
    case DType::i16: return 3;
    case DType::i32: return 4;
    case DType::f16: return 9;
    case DType::bf16: return 11;
    case DType::boolean: return 12;
    case DType::u16: return 13;
    default: return 100 + to_lite(dtype);
  }
}

}  // namespace

Tensor dense_copy(const StepInfo::Operand& operand) {
  Tensor copy(operand.layout);
  if (copy.size() > 0) {
    dnn::copy_elements(operand.layout, operand.data, Layout::dense(operand.layout), copy.data());
  }
  return copy;
}

std::string describe_values(const StepInfo& step) {
  std::string text;
  for (const StepInfo::Operand& output : step.outputs) {
    text += fmt::format("var{} produced: name={} layout={} owner_opr={}{{{}}} opr{}\n deps:\n",
                        output.id, output.name, TensorType(output.layout), step.node_name,
                        step.operator_name, step.index);
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const StepInfo::Operand& input = step.inputs[i];
      text += fmt::format("  [i{}]var{}: {}\n", i, input.id, TensorType(input.layout));
    }
    text += fmt::format(" val: {}\n", summarize(dense_copy(output).to_doubles()));
  }
  return text;
}

void dump_values(const StepInfo& step, const std::string& folder) {
  for (const StepInfo::Operand& output : step.outputs) {
    const std::string name =
        fmt::format("var={} owner_opr={}{{{}}}", output.name, step.node_name, step.operator_name);
    write_binary_dump(fmt::format("{}/{:06x}", folder, output.id), name, dense_copy(output).view());
  }
}

void write_binary_dump(const std::string& path, std::string_view name, const TensorView& value) {
  constexpr int kRank = lite::Layout::MAXDIM;
  Shape shape = value.type.shape;
  if (shape.rank() == 0) shape = {1};
  if (shape.rank() > kRank) {
    shape[1] *= shape[0];
    shape.erase(0);
  }
  std::array<uint32_t, 3 + kRank> header = {static_cast<uint32_t>(name.size()),
                                            type_code(value.type.dtype), kRank};
  std::copy(shape.begin(), shape.end(), header.begin() + 3);

  // Not write_file(), which would wait for the disk once per value.
  const Bytes elements(static_cast<const std::byte*>(value.data), value.type.bytes());
  FILE* file = platform::open_output_stream(path);
  bool is_written = file != nullptr;
  for (const Bytes part : {as_bytes(header), as_bytes(name), elements}) {
    if (part.empty() || !is_written) continue;
    is_written = std::fwrite(part.data(), 1, part.size(), file) == part.size();
  }
  if (file != nullptr && std::fclose(file) != 0) is_written = false;
  if (!is_written) fail("cannot write '{}': {}", path, last_system_error());
}

}  // namespace wrenlite
