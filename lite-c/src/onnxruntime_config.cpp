// The keys of ONNX Runtime's AddSessionConfigEntry, for the Python module and libonnxruntime.so.

#include <algorithm>
#include <string_view>

#include "dnn/core/selection.h"
#include "lite-c/src/guard.h"
#include "lite-c/wrenlite_c.h"

using namespace wrenlite;

namespace {

/// Keys that steer ONNX Runtime's own threads, memory and optimiser, or that permit a loss of
/// accuracy which Wrenlite does not take up. Each ends with a space; a star matches any ending.
constexpr std::string_view kHints =
    "ep.* mlas.* session.external_data_loader.* session.moe.offload.* "
    "optimization.constant_folding_max_output_size_in_bytes "
    "optimization.disable_specified_optimizers optimization.enable_cast_chain_elimination "
    "optimization.enable_gelu_approximation optimization.minimal_build_optimizations "
    "session.allow_released_opsets_only session.disable_aot_function_inlining "
    "session.disable_double_qdq_remover session.disable_model_compile session.disable_prepacking "
    "session.disable_qdq_constant_folding session.disable_quant_qdq session.dynamic_block_base "
    "session.enable_dq_matmulnbits_fusion session.enable_quant_qdq_cleanup "
    "session.enable_saved_runtime_optimizations session.fail_on_suboptimal_compiled_model "
    "session.force_spinning_stop session.function_expansion_byte_limit "
    "session.function_expansion_node_limit session.graph_optimizations_loop_level "
    "session.inter_op.allow_spinning session.inter_op.spin_backoff_max "
    "session.inter_op.spin_duration_us session.intra_op.allow_spinning "
    "session.intra_op.spin_backoff_max session.intra_op.spin_duration_us "
    "session.intra_op_thread_affinities session.kernel_dispatch_policy "
    "session.layer_assignment_settings session.max_shape_override "
    "session.name_based_layer_assignment session.node_partition_config_file "
    "session.optimized_model_external_initializers_file_name "
    "session.optimized_model_external_initializers_min_size_in_bytes "
    "session.prepack.enable_parallel session.qdq_matmulnbits_accuracy_level "
    "session.qdq_matmulnbits_block_size session.qdqisint8allowed "
    "session.record_ep_graph_assignment_info session.resource_cuda_partitioning_settings "
    "session.save_external_prepacked_constant_initializers session.save_model_format "
    "session.set_denormal_as_zero session.strict_shape_type_inference "
    "session.strict_workspace_verification session.use_device_allocator_for_initializers "
    "session.use_env_allocators session.use_external_initializer_file_buffers_directly "
    "session.use_ort_model_bytes_directly session.use_ort_model_bytes_for_initializers "
    "session.x64quantprecision ";

/// The caller honours it, with wrenlite_open_memory_in().
constexpr std::string_view kFolderKey = "session.model_external_initializers_file_folder_path";

/// A key that is accepted only with its default value, or with an empty one.
struct Restriction {
  const char* key;
  const char* default_value;
  const char* reason;
};

constexpr const char* kWritesFile = "Wrenlite does not write that file";

constexpr Restriction kRestrictions[] = {
    {"ep.context_enable", "0", kWritesFile},
    {"session.collect_node_memory_stats_to_file", "", kWritesFile},
    {"session.compile_only", "0", kWritesFile},
    {"session.debug_layout_transformation", "0", kWritesFile},
    {"session.disable_cpu_ep_fallback", "0", "what a GPU cannot run goes to the CPU"},
    {"session.gqa_value_layout", "BNSH", "a KV cache has the layout that the model declares"},
    {"session.load_model_format", "ONNX", "Wrenlite reads ONNX files, but not .ort files"},
};

bool is_hint(std::string_view key) {
  for (std::string_view rest = kHints; !rest.empty();) {
    const std::string_view hint = rest.substr(0, rest.find(' '));
    if (hint.ends_with('*') ? key.starts_with(hint.substr(0, hint.size() - 1)) : key == hint)
      return true;
    rest.remove_prefix(hint.size() + 1);
  }
  return false;
}

void check_entry(std::string_view key, std::string_view value) {
  require_selected<"format", "onnx">();
  for (const Restriction& restriction : kRestrictions) {
    if (key != restriction.key) continue;
    return require_supported(value.empty() || value == restriction.default_value,
                             "the session config entry {} = '{}' is not supported: {}", key, value,
                             restriction.reason);
  }
  require(key == kFolderKey || is_hint(key), "there is no session config entry '{}'", key);
}

}  // namespace

int wrenlite_check_onnxruntime_config(const char* key, const char* value) {
  using c::not_null;
  return c::guard([&] { check_entry(not_null(key, "the key"), not_null(value, "the value")); });
}
