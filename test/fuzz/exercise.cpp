#include "test/fuzz/exercise.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "dnn/core/budget.h"
#include "dnn/cpu/isa.h"
#include "formats/mge/test_cases.h"
#include "lite/network.h"
#include "lite/src/files.h"
#include "lite/src/layout.h"
#include "lite/src/network_core.h"
#include "test/fuzz/elements.h"

namespace wrenlite::fuzz {
namespace {

using NetworkPtr = std::shared_ptr<lite::Network>;

NetworkPtr load(std::string_view model, lite::Config config, const Limits& limits, Dice& dice) {
  config.options.graph_opt_level = dice.one_in(4) ? 0 : 2;
  auto network = std::make_shared<lite::Network>(config);
  network->set_timeout(limits.seconds).set_memory_limit(limits.memory_bytes);
  lite::Runtime::set_cpu_inplace_mode(network);
  lite::Runtime::set_cpu_threads_number(network, dice.one_in(16) ? 3 : 1);
  if (dice.one_in(16))
    NetworkCore::of(network).settings_to_change("").precision = dnn::Precision::bfloat16;
  if (dice.one_in(3)) {
    std::ofstream(limits.path, std::ios::binary) << model;
    network->load_model(limits.path);
  } else {
    network->load_model(model.data(), model.size());
  }
  return network;
}

/// Follows the advice of the error messages, as a user would.
NetworkPtr load_somehow(std::string_view model, const Limits& limits, Dice& dice) {
  if (formats::mge::has_test_cases(as_bytes(model))) {
    model = as_text(formats::mge::split_test_file(as_bytes(model)).model);
  }
  std::string_view advice;
  try {
    return load(model, {}, limits, dice);
  } catch (const Error& error) {
    for (const char* hint : {"set has_compression", "name its cipher"}) {
      if (std::string_view(error.what()).find(hint) != std::string_view::npos) advice = hint;
    }
    if (advice.empty()) throw;
  }
  if (advice.starts_with("set")) return load(model, {.has_compression = true}, limits, dice);
  for (const char* cipher : {"AES_default", "SIMPLE_FAST_RC4_default"}) {
    try {
      return load(model, {.bare_model_cryption_name = cipher}, limits, dice);
    } catch (const Error&) {
    }
  }
  return load(model, {.bare_model_cryption_name = "RC4_default"}, limits, dice);
}

void feed(lite::Tensor& input, TensorType type, const Limits& limits, Dice& dice) {
  if (type.shape.rank() == 0) type.shape = Dims::filled(1 + dice.below(4), 2);
  while (type.bytes() > limits.input_bytes)
    *std::max_element(type.shape.begin(), type.shape.end()) /= 2;
  input.set_layout(to_lite(type));
  fill(type.dtype, input.get_memory_ptr(), type.shape.product(), dice);
}

/// Changes an extent wherever it occurs, since the inputs must mostly agree.
void change_an_extent(std::vector<TensorType>& types, Dice& dice) {
  if (types.empty()) return;
  const Shape some = dice.pick(types).shape;
  if (some.rank() == 0) return;
  const int64_t axis = dice.below(some.rank());
  const int64_t extent = dice.one_in(4) ? dice.below(70) : dice.below(5);
  const bool on_all_axes = dice.one_in(2);
  for (TensorType& type : types) {
    for (int i = 0; i < type.shape.rank(); ++i) {
      if (type.shape[i] == some[axis] && (on_all_axes || i == axis)) type.shape[i] = extent;
    }
  }
}

/// Returns whether it succeeded.
bool run(const NetworkPtr& network, const std::vector<TensorType>& types, const Limits& limits,
         Dice& dice) try {
  for (size_t i = 0; i < types.size(); ++i)
    feed(*network->get_input_tensor(i), types[i], limits, dice);
  network->forward();
  network->wait();
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

Outcome exercise(std::string_view model, const Limits& limits) try {
  Dice dice(std::hash<std::string_view>()(model));
  const std::string isa(dice.pick(dnn::runnable_cpu_kernels())->name());
  setenv("WRENLITE_ISA", isa.c_str(), /*replace=*/1);
  const NetworkPtr network = load_somehow(model, limits, dice);

  std::vector<TensorType> types(network->get_all_input_name().size());
  for (size_t i = 0; i < types.size(); ++i)
    types[i] = from_lite(network->get_input_tensor(i)->get_layout());
  std::vector<TensorType> other_types = types;
  change_an_extent(other_types, dice);
  // The last run finds its plan made, and whatever a failure has left behind.
  bool ran = false;
  for (const auto* each : {&types, &other_types, &types})
    ran = run(network, *each, limits, dice) || ran;
  return ran ? Outcome::ran : Outcome::refused;
} catch (const Error&) {
  return Outcome::refused;
} catch (const std::bad_alloc&) {
  return Outcome::refused;
} catch (const Interrupted&) {
  return Outcome::timed_out;
}

}  // namespace wrenlite::fuzz
