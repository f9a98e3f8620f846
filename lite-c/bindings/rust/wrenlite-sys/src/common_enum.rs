//! `lite/log_level.h` and `lite/common_enum_c.h`

use core::ffi::c_uint;

pub type LiteLogLevel = c_uint;
pub const DEBUG: LiteLogLevel = 0;
pub const INFO: LiteLogLevel = 1;
pub const WARN: LiteLogLevel = 2;
pub const ERROR: LiteLogLevel = 3;
pub const LITE_LOG_ERROR: LiteLogLevel = 3;

pub type ErrorCode = c_uint;
pub const OK: ErrorCode = 0;
pub const LITE_INTERNAL_ERROR: ErrorCode = 1;
pub const LITE_UNKNOWN_ERROR: ErrorCode = 2;

pub type LiteBackend = c_uint;
pub const LITE_DEFAULT: LiteBackend = 0;

pub type LiteDeviceType = c_uint;
pub const LITE_CPU: LiteDeviceType = 0;
pub const LITE_CUDA: LiteDeviceType = 1;
pub const LITE_ATLAS: LiteDeviceType = 3;
pub const LITE_NPU: LiteDeviceType = 4;
pub const LITE_CAMBRICON: LiteDeviceType = 5;
pub const LITE_DEVICE_DEFAULT: LiteDeviceType = 7;

pub type LiteDataType = c_uint;
pub const LITE_FLOAT: LiteDataType = 0;
pub const LITE_HALF: LiteDataType = 1;
pub const LITE_INT: LiteDataType = 2;
pub const LITE_INT16: LiteDataType = 3;
pub const LITE_INT8: LiteDataType = 4;
pub const LITE_UINT8: LiteDataType = 5;
pub const LITE_UINT: LiteDataType = 6;
pub const LITE_UINT16: LiteDataType = 7;
pub const LITE_INT64: LiteDataType = 8;
pub const LITE_BOOL: LiteDataType = 64;
pub const LITE_DOUBLE: LiteDataType = 65;
pub const LITE_UINT64: LiteDataType = 66;
pub const LITE_BFLOAT16: LiteDataType = 67;
pub const LITE_UINT32: LiteDataType = 68;

pub type LiteTensorPhase = c_uint;
pub const LITE_IO: LiteTensorPhase = 0;
pub const LITE_INPUT: LiteTensorPhase = 1;
pub const LITE_OUTPUT: LiteTensorPhase = 2;

pub type LiteIOType = c_uint;
pub const LITE_IO_VALUE: LiteIOType = 0;
pub const LITE_IO_SHAPE: LiteIOType = 1;

pub type LiteAlgoSelectStrategy = c_uint;
pub const LITE_ALGO_HEURISTIC: LiteAlgoSelectStrategy = 1;
pub const LITE_ALGO_PROFILE: LiteAlgoSelectStrategy = 2;
pub const LITE_ALGO_REPRODUCIBLE: LiteAlgoSelectStrategy = 4;
pub const LITE_ALGO_OPTIMIZED: LiteAlgoSelectStrategy = 8;

pub type LiteOpenCLCacheCompatLevel = c_uint;
pub const LITE_NOT_COMPAT: LiteOpenCLCacheCompatLevel = 0;
pub const LITE_SERIES_COMPAT: LiteOpenCLCacheCompatLevel = 1;
pub const LITE_VENDOR_COMPAT: LiteOpenCLCacheCompatLevel = 2;
pub const LITE_CACHE_COMPAT_LEVEL_CNT: LiteOpenCLCacheCompatLevel = 3;
