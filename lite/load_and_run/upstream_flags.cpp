#include "lite/load_and_run/upstream_flags.h"

#include <gflags/gflags.h>

#include "dnn/core/error.h"
#include "lite/src/log.h"

namespace {

constexpr char kHint[] = "accepted, and has no effect";
constexpr char kRefused[] = "not supported";

}  // namespace

// There is one way to run a model, and the CPU is the default.
DEFINE_bool(lite, false, kHint);
DEFINE_bool(mdl, false, kHint);
DEFINE_bool(cpu, false, kHint);

// Settings of MegEngine's own kernels, layouts and fusions.
DEFINE_bool(binary_equal_between_batch, false, kHint);
DEFINE_bool(const_shape, false, kHint);
DEFINE_bool(copy_to_host, false, kHint);
DEFINE_bool(disable_mem_opt, false, kHint);
DEFINE_bool(enable_chwn4, false, kHint);
DEFINE_bool(enable_fuse_conv_bias_nonlinearity, false, kHint);
DEFINE_bool(enable_fuse_conv_bias_with_z, false, kHint);
DEFINE_bool(enable_fuse_preprocess, false, kHint);
DEFINE_bool(enable_ioc16, false, kHint);
DEFINE_bool(enable_jit, false, kHint);
DEFINE_bool(enable_nchw32, false, kHint);
DEFINE_bool(enable_nchw4, false, kHint);
DEFINE_bool(enable_nchw44, false, kHint);
DEFINE_bool(enable_nchw44_dot, false, kHint);
DEFINE_bool(enable_nchw64, false, kHint);
DEFINE_bool(enable_nchw88, false, kHint);
DEFINE_bool(enable_nhwcd4, false, kHint);
DEFINE_bool(fake_first, false, kHint);
DEFINE_bool(fitting, false, kHint);
DEFINE_bool(fuse_grain, false, kHint);
DEFINE_bool(no_sanity_check, false, kHint);
DEFINE_bool(optimize_for_inference, false, kHint);
DEFINE_bool(record_comp_seq, false, kHint);
DEFINE_bool(record_comp_seq2, false, kHint);
DEFINE_bool(reproducible, false, kHint);
DEFINE_bool(share_param_mem, false, kHint);
DEFINE_bool(weight_preprocess, false, kHint);
DEFINE_int32(fast_run_shared_batch_size, 0, kHint);
DEFINE_string(layout_transform, "", kHint);
DEFINE_uint64(workspace_limit, 0, kHint);

// Vendors' libraries, and aids for debugging MegEngine itself.
DEFINE_bool(c_opr_lib_with_param, false, kRefused);
DEFINE_bool(check_dispatch, false, kRefused);
DEFINE_bool(tensorrt, false, kRefused);
DEFINE_bool(wait_gdb, false, kRefused);
DEFINE_double(range, 0, kRefused);
DEFINE_string(c_opr_init_interface, "", kRefused);
DEFINE_string(c_opr_lib, "", kRefused);
DEFINE_string(check_var_value, "", kRefused);
DEFINE_string(tensorrt_cache, "", kRefused);

void wrenlite::tool::check_upstream_flags() {
  std::vector<gflags::CommandLineFlagInfo> flags;
  gflags::GetAllFlags(&flags);
  for (const gflags::CommandLineFlagInfo& flag : flags) {
    require(flag.description != kRefused || flag.current_value == flag.default_value,
            "--{} is not supported", flag.name);
  }
  if (FLAGS_enable_ioc16) log(WARN, "--enable_ioc16 has no effect: float32 stays float32");
}
