#include "lite-c/src/convert.h"

#include <algorithm>
#include <limits>

#include "lite-c/src/guard.h"

namespace wrenlite::c {
namespace {

/// Copies in either direction, clamping so that a level of 256 does not turn into 0.
template <class To, class From>
To convert_options(const From& from) {
  To to{};
  const auto copy = []<class T>(T& target, int value) {
    target = static_cast<T>(std::min<unsigned>(value, std::numeric_limits<T>::max()));
  };
  copy(to.weight_preprocess, from.weight_preprocess);
  copy(to.fuse_preprocess, from.fuse_preprocess);
  copy(to.fake_next_exec, from.fake_next_exec);
  copy(to.var_sanity_check_first_run, from.var_sanity_check_first_run);
  copy(to.const_shape, from.const_shape);
  copy(to.force_dynamic_alloc, from.force_dynamic_alloc);
  copy(to.force_output_dynamic_alloc, from.force_output_dynamic_alloc);
  copy(to.force_output_use_user_specified_memory, from.force_output_use_user_specified_memory);
  copy(to.no_profiling_on_shape_change, from.no_profiling_on_shape_change);
  copy(to.jit_level, from.jit_level);
  copy(to.comp_node_seq_record_level, from.comp_node_seq_record_level);
  copy(to.graph_opt_level, from.graph_opt_level);
  copy(to.async_exec_level, from.async_exec_level);
  copy(to.enable_nchw44, from.enable_nchw44);
  copy(to.enable_nchw44_dot, from.enable_nchw44_dot);
  copy(to.enable_nchw88, from.enable_nchw88);
  copy(to.enable_nhwcd4, from.enable_nhwcd4);
  copy(to.enable_nchw4, from.enable_nchw4);
  copy(to.enable_nchw32, from.enable_nchw32);
  copy(to.enable_nchw64, from.enable_nchw64);
  return to;
}

/// Entries past the rank are never read, since callers leave them uninitialised.
template <class To, class From>
To convert_layout(const From& from) {
  To to{.ndim = from.ndim, .data_type = from.data_type};
  std::copy_n(from.shapes, std::min<size_t>(from.ndim, LAYOUT_MAX_DIM), to.shapes);
  return to;
}

std::vector<lite::IO> from_c(std::span<LiteIO> list) {
  std::vector<lite::IO> result;
  for (const LiteIO& io : list) {
    result.push_back({not_null(io.name, "the name of a LiteIO"), io.is_host != 0, io.io_type,
                      c::from_c(io.config_layout)});
  }
  return result;
}

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }
const char* text_or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

lite::Layout from_c(const LiteLayout& layout) { return convert_layout<lite::Layout>(layout); }
LiteLayout to_c(const lite::Layout& layout) { return convert_layout<LiteLayout>(layout); }

lite::Config from_c(const LiteConfig& config) {
  return {.has_compression = config.has_compression != 0,
          .device_id = config.device_id,
          .device_type = config.device_type,
          .backend = config.backend,
          .bare_model_cryption_name = text_or_empty(config.bare_model_cryption_name),
          .options = convert_options<lite::Options>(config.options),
          .auto_optimize_inference = config.auto_optimize_inference != 0,
          .discrete_input_name = text_or_empty(config.discrete_input_name)};
}

LiteConfig to_c(const lite::Config& config) {
  return {.has_compression = config.has_compression,
          .device_id = config.device_id,
          .device_type = config.device_type,
          .backend = config.backend,
          .bare_model_cryption_name = text_or_null(config.bare_model_cryption_name),
          .options = convert_options<LiteOptions>(config.options),
          .auto_optimize_inference = config.auto_optimize_inference,
          .discrete_input_name = text_or_null(config.discrete_input_name)};
}

lite::NetworkIO from_c(const LiteNetworkIO& io) {
  return {from_c(array_of(io.inputs, io.input_size, "the array of inputs")),
          from_c(array_of(io.outputs, io.output_size, "the array of outputs"))};
}

LiteIO to_c(const lite::IO& io) {
  return {io.name.c_str(), io.is_host, io.io_type, to_c(io.config_layout)};
}

NetworkIoArrays::NetworkIoArrays(const lite::NetworkIO& io) {
  for (const lite::IO& input : io.inputs) inputs_.push_back(to_c(input));
  for (const lite::IO& output : io.outputs) outputs_.push_back(to_c(output));
}

}  // namespace wrenlite::c
