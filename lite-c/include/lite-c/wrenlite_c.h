/* What Wrenlite adds to MegEngine Lite's C API, which this header includes. Each function that
   returns int gives 0, or -1 with the cause in LITE_get_last_error(). */
#ifndef WRENLITE_WRENLITE_C_H
#define WRENLITE_WRENLITE_C_H

#include "global_c.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the float32 operands of convolutions and matrix products may be rounded to. Their sums, and
   all tensors, stay float32. */
typedef enum {
  WRENLITE_PRECISION_FLOAT32 = 0,
  WRENLITE_PRECISION_BFLOAT16 = 1,
  WRENLITE_PRECISION_TF32 = 2,
  WRENLITE_PRECISION_FLOAT16 = 3,
} WrenlitePrecision;

/* Before loading, which then fails if the device has no such arithmetic. */
LITE_API int wrenlite_set_precision(LiteNetwork network, WrenlitePrecision precision);

#ifdef __cplusplus
}
#endif

#endif
