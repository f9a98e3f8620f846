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

/* Limits (docs/reliability.md). Any thread may call these three, at any time. */

/* Makes the load or run in progress fail soon, with the message "cancelled". A run is in progress
   from LITE_forward on. Later ones are not affected. */
LITE_API int wrenlite_cancel(LiteNetwork network);
/* Makes each load and run fail once it has taken this long, with a message that starts with
   "timed out". For one in progress, the time counts from now. 0, the default, is no limit. */
LITE_API int wrenlite_set_timeout(LiteNetwork network, double seconds);
/* Limits the weights, working memory and outputs that the network's loads and runs allocate. 0, the
   default, is nine tenths of the memory of the machine or container. */
LITE_API int wrenlite_set_memory_limit(LiteNetwork network, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
