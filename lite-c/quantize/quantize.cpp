// The quantiser for the Python package. Its only client is _quantize.py, which mirrors the structs.

#include "quantize/quantize.h"

#include <nlohmann/json.hpp>

#include "dnn/core/budget.h"
#include "dnn/cpu/isa.h"
#include "formats/file.h"
#include "formats/wren/save.h"
#include "lite-c/global_c.h"
#include "lite-c/src/guard.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/layout.h"
#include "lite/src/open_model.h"

using namespace wrenlite;

struct WrenliteQuantizeRequest {
  /// Null if the model is given as bytes.
  const char* path;
  const std::byte* model;
  size_t model_size;
  /// Sample after sample, each in the order of the model's inputs.
  const WrenliteArray* arrays;
  size_t sample_count;
  const char* const* keep_float;
  size_t keep_float_count;
  double max_error;
  size_t threads;
  /// May be null.
  WrenliteInterruptCallback interrupt;
  /// Is lent the bytes of a .wren file, and the report as JSON.
  void (*deliver)(const std::byte* model, size_t size, const char* report);
};

namespace {

using Json = nlohmann::json;

Json to_json(const quantize::OutputReport& output) {
  Json parts = Json::array();
  for (const quantize::PartReport& part : output.parts) {
    parts.push_back({{"indices", part.indices},
                     {"error", part.error},
                     {"error_of_spread", part.error_of_spread}});
  }
  return {{"name", output.name},
          {"is_output", output.is_output},
          {"parts", parts},
          {"rows", output.rows},
          {"same_top_class", output.same_top_class}};
}

std::string to_json(const quantize::Report& report) {
  Json layers = Json::array();
  for (const quantize::LayerReport& layer : report.layers) {
    constexpr std::array kForms = {"int8", "int8_weights", "float32"};
    layers.push_back({{"name", layer.name},
                      {"form", kForms[static_cast<size_t>(layer.form)]},
                      {"error", layer.error}});
  }
  Json outputs = Json::array();
  for (const quantize::OutputReport& output : report.outputs) outputs.push_back(to_json(output));
  const Json all = {{"layers", layers},
                    {"outputs", outputs},
                    {"speed_up", report.float_seconds / report.quantized_seconds},
                    {"is_faster", report.is_faster()}};
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

quantize::Samples samples_of(const WrenliteQuantizeRequest& request, size_t inputs) {
  const auto read = [&request, inputs](int64_t index) {
    std::vector<Tensor> tensors;
    for (const WrenliteArray& array : std::span(request.arrays + index * inputs, inputs)) {
      const Shape shape(std::span(array.shape, array.rank));
      tensors.push_back(Tensor::copy_of({{from_lite(array.data_type), shape}, array.data}));
    }
    return tensors;
  };
  const auto poll = [&request](std::string_view, int64_t, int64_t) {
    if (request.interrupt != nullptr && request.interrupt(nullptr) != 0) throw Interrupted();
  };
  return {.count = static_cast<int64_t>(request.sample_count), .read = read, .on_progress = poll};
}

}  // namespace

extern "C" {

LITE_API int wrenlite_quantize(const WrenliteQuantizeRequest* request) {
  return c::guard([&] {
    Settings settings;
    Graph graph = with_default_kind(ErrorKind::bad_model, [&] {
      return open_model(ModelSource{request->path, request->model, request->model_size}, settings);
    });
    const quantize::Samples samples = samples_of(*request, graph.inputs.size());
    const quantize::QuantizeOptions options{
        {request->keep_float, request->keep_float + request->keep_float_count},
        request->max_error,
        {.kernels = &dnn::cpu_kernels(),
         .pool = std::make_shared<dnn::ThreadPool>(request->threads)}};
    const quantize::Quantized result = quantize::quantize_graph(std::move(graph), samples, options);
    const std::vector<std::byte> bytes = formats::wren::to_bytes(result.graph);
    request->deliver(bytes.data(), bytes.size(), to_json(result.report).c_str());
  });
}

LITE_API int wrenlite_quantize_save(const char* path, const std::byte* model, size_t size) {
  return c::guard_writing([&] { formats::replace_file(path, std::array{Bytes(model, size)}); });
}

LITE_API const char* wrenlite_quantize_error() { return LITE_get_last_error(); }
LITE_API int wrenlite_quantize_error_kind() { return wrenlite_get_last_error_kind(); }
}
