/* The sizes, offsets and values that binaries built for MegEngine Lite 1.13 or Wrenlite rely on, on
   64-bit Linux. Lines may be added here, but never changed. */
#include "lite-c/global_c.h"

#define VALUE(expression, expected) _Static_assert((expression) == (expected), #expression)
#define FIELD(type, field, offset, size) \
  VALUE(offsetof(type, field), offset);  \
  VALUE(sizeof(((type*)0)->field), size)

VALUE(sizeof(LiteOptions), 80);
FIELD(LiteOptions, weight_preprocess, 0, 4);
FIELD(LiteOptions, fuse_preprocess, 4, 4);
FIELD(LiteOptions, fake_next_exec, 8, 4);
FIELD(LiteOptions, var_sanity_check_first_run, 12, 4);
FIELD(LiteOptions, const_shape, 16, 4);
FIELD(LiteOptions, force_dynamic_alloc, 20, 4);
FIELD(LiteOptions, force_output_dynamic_alloc, 24, 4);
FIELD(LiteOptions, force_output_use_user_specified_memory, 28, 4);
FIELD(LiteOptions, no_profiling_on_shape_change, 32, 4);
FIELD(LiteOptions, jit_level, 36, 4);
FIELD(LiteOptions, comp_node_seq_record_level, 40, 4);
FIELD(LiteOptions, graph_opt_level, 44, 4);
FIELD(LiteOptions, async_exec_level, 48, 4);
FIELD(LiteOptions, enable_nchw44, 52, 4);
FIELD(LiteOptions, enable_nchw44_dot, 56, 4);
FIELD(LiteOptions, enable_nchw88, 60, 4);
FIELD(LiteOptions, enable_nhwcd4, 64, 4);
FIELD(LiteOptions, enable_nchw4, 68, 4);
FIELD(LiteOptions, enable_nchw32, 72, 4);
FIELD(LiteOptions, enable_nchw64, 76, 4);

VALUE(sizeof(LiteConfig), 120);
FIELD(LiteConfig, has_compression, 0, 4);
FIELD(LiteConfig, device_id, 4, 4);
FIELD(LiteConfig, device_type, 8, 4);
FIELD(LiteConfig, backend, 12, 4);
FIELD(LiteConfig, bare_model_cryption_name, 16, 8);
FIELD(LiteConfig, options, 24, 80);
FIELD(LiteConfig, auto_optimize_inference, 104, 4);
FIELD(LiteConfig, discrete_input_name, 112, 8);

VALUE(sizeof(LiteExtraConfig), 4);
FIELD(LiteExtraConfig, disable_configure_by_model_info, 0, 4);

VALUE(sizeof(LiteIO), 88);
FIELD(LiteIO, name, 0, 8);
FIELD(LiteIO, is_host, 8, 4);
FIELD(LiteIO, io_type, 12, 4);
FIELD(LiteIO, config_layout, 16, 72);

VALUE(sizeof(LiteNetworkIO), 32);
FIELD(LiteNetworkIO, inputs, 0, 8);
FIELD(LiteNetworkIO, outputs, 8, 8);
FIELD(LiteNetworkIO, input_size, 16, 8);
FIELD(LiteNetworkIO, output_size, 24, 8);

VALUE(sizeof(LiteLayout), 72);
FIELD(LiteLayout, shapes, 0, 56);
FIELD(LiteLayout, ndim, 56, 8);
FIELD(LiteLayout, data_type, 64, 4);

VALUE(sizeof(LiteTensorDesc), 88);
FIELD(LiteTensorDesc, is_pinned_host, 0, 4);
FIELD(LiteTensorDesc, layout, 8, 72);
FIELD(LiteTensorDesc, device_type, 80, 4);
FIELD(LiteTensorDesc, device_id, 84, 4);

VALUE(sizeof(LiteLogLevel), 4);
VALUE(DEBUG, 0);
VALUE(INFO, 1);
VALUE(WARN, 2);
VALUE(ERROR, 3);

VALUE(sizeof(ErrorCode), 4);
VALUE(OK, 0);
VALUE(LITE_INTERNAL_ERROR, 1);
VALUE(LITE_UNKNOWN_ERROR, 2);

VALUE(sizeof(LiteBackend), 4);
VALUE(LITE_DEFAULT, 0);

VALUE(sizeof(LiteDeviceType), 4);
VALUE(LITE_CPU, 0);
VALUE(LITE_CUDA, 1);
VALUE(LITE_ATLAS, 3);
VALUE(LITE_NPU, 4);
VALUE(LITE_CAMBRICON, 5);
VALUE(LITE_DEVICE_DEFAULT, 7);

VALUE(sizeof(LiteDataType), 4);
VALUE(LITE_FLOAT, 0);
VALUE(LITE_HALF, 1);
VALUE(LITE_INT, 2);
VALUE(LITE_INT16, 3);
VALUE(LITE_INT8, 4);
VALUE(LITE_UINT8, 5);
VALUE(LITE_UINT, 6);
VALUE(LITE_UINT16, 7);
VALUE(LITE_INT64, 8);
VALUE(LITE_BOOL, 64);
VALUE(LITE_DOUBLE, 65);
VALUE(LITE_UINT64, 66);
VALUE(LITE_BFLOAT16, 67);
VALUE(LITE_UINT32, 68);

VALUE(sizeof(LiteTensorPhase), 4);
VALUE(LITE_IO, 0);
VALUE(LITE_INPUT, 1);
VALUE(LITE_OUTPUT, 2);

VALUE(sizeof(LiteIOType), 4);
VALUE(LITE_IO_VALUE, 0);
VALUE(LITE_IO_SHAPE, 1);

VALUE(sizeof(LiteAlgoSelectStrategy), 4);
VALUE(LITE_ALGO_HEURISTIC, 1);
VALUE(LITE_ALGO_PROFILE, 2);
VALUE(LITE_ALGO_REPRODUCIBLE, 4);
VALUE(LITE_ALGO_OPTIMIZED, 8);

VALUE(sizeof(LiteOpenCLCacheCompatLevel), 4);
VALUE(LITE_NOT_COMPAT, 0);
VALUE(LITE_SERIES_COMPAT, 1);
VALUE(LITE_VENDOR_COMPAT, 2);
VALUE(LITE_CACHE_COMPAT_LEVEL_CNT, 3);
VALUE(LAYOUT_MAX_DIM, 7);
