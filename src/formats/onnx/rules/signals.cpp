#include <numbers>

#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/math/fourier.h"
#include "ops/shape/range.h"

namespace wrenlite::formats::onnx {
namespace {

void dft(NodeReader& n) {
  Var axis = n.opset() >= 20 ? n.optional_input(2) : scalar(n, n.integer("axis", 1));
  if (!axis) axis = scalar(n, int64_t{-2});
  n.becomes(ops::Dft{n.flag("inverse"), n.flag("onesided")},
            {n.input(0), n.optional_input(1), axis});
}

void stft(NodeReader& n) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  const Var signal = reshape_keeping(n.input(0), {0, 0, -1});
  const Var window = n.optional_input(2);
  const Var given_length = n.optional_input(3);
  const Var length = given_length ? cast(reshape(given_length, {}), DType::i64)
                                  : extent_of(window ? window : signal, window ? 0 : 1);
  const Var starts = n.builder().add(
      ops::Range{}, {length * 0, extent_of(signal, 1) - length + 1, cast(n.input(1), DType::i64)});
  Var frames = gather(signal, unsqueeze(starts, {1}) + count_to(length), 1);
  if (window) frames = frames * unsqueeze(window, {1});
  n.becomes(ops::Dft{.one_sided = n.flag("onesided", true)},
            {frames, Var(), scalar(n, int64_t{2})});
}

/// a0 - a1 * cos(angle) + a2 * cos(2 * angle), for one turn.
void cosine_window(NodeReader& n, double a0, double a1, double a2 = 0) {
  const Var size = cast(n.input(0), DType::f64);
  const Var period = n.flag("periodic", true) ? size : size - 1;
  const Var angle = count_to(size) * (2 * std::numbers::pi) / period;
  const Var window =
      a0 - unary(UnaryFunction::cos, angle) * a1 + unary(UnaryFunction::cos, angle * 2) * a2;
  n.gives(cast(window, n.dtype("output_datatype", DType::f32)));
}

void hamming_window(NodeReader& n) {
  if (n.opset() < 29) return cosine_window(n, 25.0 / 46, 21.0 / 46);
  cosine_window(n, n.real("alpha", 0.54F), n.real("beta", 0.46F));
}

void mel_weight_matrix(NodeReader& n) {
  const Var filters = n.builder().add(ops::MelFilters{},
                                      {n.input(0), n.input(1), n.input(2), n.input(3), n.input(4)});
  n.gives(cast(filters, n.dtype("output_datatype", DType::f32)));
}

constexpr Rule kSignalsRules[] = {
    {"BlackmanWindow", [](NodeReader& n) { cosine_window(n, 0.42, 0.5, 0.08); }},
    {"DFT", dft},
    {"HammingWindow", hamming_window},
    {"HannWindow", [](NodeReader& n) { cosine_window(n, 0.5, 0.5); }},
    {"MelWeightMatrix", mel_weight_matrix},
    {"STFT", stft},
};

}  // namespace

Rules signal_rules() { return selected_rules<"onnx", kSignalsRules>(); }

}  // namespace wrenlite::formats::onnx
