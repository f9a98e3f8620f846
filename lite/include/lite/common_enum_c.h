/* The enumerations of the C and C++ APIs. Their values are part of the ABI. */
#ifndef WRENLITE_COMMON_ENUM_C_H
#define WRENLITE_COMMON_ENUM_C_H

#include "log_level.h"

typedef enum WRENLITE_ENUM_BASE {
  OK = 0,
  LITE_INTERNAL_ERROR = 1,
  LITE_UNKNOWN_ERROR = 2
} ErrorCode;

typedef enum WRENLITE_ENUM_BASE { LITE_DEFAULT = 0 } LiteBackend;

typedef enum WRENLITE_ENUM_BASE {
  LITE_CPU = 0,
  LITE_CUDA = 1,
  LITE_ATLAS = 3,
  LITE_NPU = 4,
  LITE_CAMBRICON = 5,
  LITE_DEVICE_DEFAULT = 7
} LiteDeviceType;

typedef enum WRENLITE_ENUM_BASE {
  LITE_FLOAT = 0,
  LITE_HALF = 1,
  LITE_INT = 2,
  LITE_INT16 = 3,
  LITE_INT8 = 4,
  LITE_UINT8 = 5,
  /* Refused, because MegEngine's Python package means uint16 by it. Use LITE_UINT32. */
  LITE_UINT = 6,
  LITE_UINT16 = 7,
  LITE_INT64 = 8,
  /* Wrenlite's additions. */
  LITE_BOOL = 64,
  LITE_DOUBLE = 65,
  LITE_UINT64 = 66,
  LITE_BFLOAT16 = 67,
  LITE_UINT32 = 68
} LiteDataType;

/* Where a name is looked up. LITE_IO tries the inputs, then the outputs. */
typedef enum WRENLITE_ENUM_BASE { LITE_IO = 0, LITE_INPUT = 1, LITE_OUTPUT = 2 } LiteTensorPhase;

/* An output of type LITE_IO_SHAPE receives a layout but no elements. */
typedef enum WRENLITE_ENUM_BASE { LITE_IO_VALUE = 0, LITE_IO_SHAPE = 1 } LiteIOType;

typedef enum WRENLITE_ENUM_BASE {
  LITE_ALGO_HEURISTIC = 1,
  LITE_ALGO_PROFILE = 2,
  LITE_ALGO_REPRODUCIBLE = 4,
  LITE_ALGO_OPTIMIZED = 8
} LiteAlgoSelectStrategy;

typedef enum WRENLITE_ENUM_BASE {
  LITE_NOT_COMPAT = 0,
  LITE_SERIES_COMPAT = 1,
  LITE_VENDOR_COMPAT = 2,
  LITE_CACHE_COMPAT_LEVEL_CNT = 3
} LiteOpenCLCacheCompatLevel;

#endif
