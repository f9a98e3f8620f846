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

/* Loading without a copy (docs/embedding.md). The weights of a .wren model are used where they lie,
   and their checksum is not checked. Other formats are copied as usual.

   The caller promises that the bytes stay as they are until this network, and each that shares its
   weights, is destroyed or loaded again. Else results can change, and the process can crash. */

/* Maps the file, which may then be replaced by renaming but not written to. */
LITE_API int wrenlite_load_mapped(LiteNetwork network, const char* path);
/* Memory that is not aligned to 8 bytes is copied, and prepacked weights need 64. */
LITE_API int wrenlite_load_borrowed(LiteNetwork network, const void* model, size_t size);

/* After loading: writes a .wren file whose weights are also packed for these instruction sets, such
   as "avx2,neon", so that it starts faster on them (docs/embedding.md). It runs the model on the
   present inputs once for each. */
LITE_API int wrenlite_save_prepacked(LiteNetwork network, const char* path,
                                     const char* instruction_sets);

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

/* Returns nonzero to cancel. It may not use its own network. */
typedef int (*WrenliteInterruptCallback)(void* user_data);
/* Has the thread that started a load or a run call this about ten times a second, while that thread
   does the work. An interpreter can look for signals there. Null removes the callback. */
LITE_API int wrenlite_set_interrupt_callback(LiteNetwork network,
                                             WrenliteInterruptCallback callback, void* user_data);

/* ---- What a loaded model says about itself. The strings belong to the network. ---- */

#define WRENLITE_MAX_RANK (8)

/* An input or output as the model declares it. Unlike a LiteLayout, a scalar has rank 0. */
typedef struct WrenlitePort {
  const char* name;
  /* Whether data_type is known. */
  int has_data_type;
  LiteDataType data_type;
  /* -1 if it is open. */
  int rank;
  /* Whether nothing says which extents are open: the shape is from a .mge model, or is an
     output's that was inferred. */
  int shape_is_example;
  /* An open extent is -1. */
  int64_t shape[WRENLITE_MAX_RANK];
  /* What the model calls an open extent, such as "batch", or null. */
  const char* axis_names[WRENLITE_MAX_RANK];
} WrenlitePort;

/* A text that the model's author stored for applications, such as a list of labels. */
typedef struct WrenliteMetadata {
  const char* key;
  /* A 0 follows it, and it may hold others. */
  const char* text;
  size_t text_size;
} WrenliteMetadata;

/* Either pointer may be null: ask for the count first, then pass an array of that many. */
LITE_API int wrenlite_get_inputs(LiteNetwork network, size_t* count, WrenlitePort* inputs);
LITE_API int wrenlite_get_outputs(LiteNetwork network, size_t* count, WrenlitePort* outputs);
LITE_API int wrenlite_get_metadata(LiteNetwork network, size_t* count, WrenliteMetadata* entries);

/* ---- Running in one call ---- */

/* Dense, row-major elements in host memory. A scalar has rank 0. */
typedef struct WrenliteArray {
  void* data;
  LiteDataType data_type;
  int rank;
  int64_t shape[WRENLITE_MAX_RANK];
} WrenliteArray;

/* Runs the model on the calling thread, without the network's tensors or its start, finish and
   asynchronous callbacks. Both lists are in the order of wrenlite_get_inputs and _outputs.

   The inputs are only read, at any alignment. Each output gets new memory, aligned to 64 bytes and
   never null, which the caller passes to wrenlite_free. A failure leaves `outputs` as it was. */
LITE_API int wrenlite_run(LiteNetwork network, const WrenliteArray* inputs, size_t input_count,
                          WrenliteArray* outputs, size_t output_count);
/* Any thread may call it, before or after the network is destroyed. Null is ignored. */
LITE_API void wrenlite_free(void* data);

/* As wrenlite_save_prepacked, but on inputs that are given as to wrenlite_run. */
LITE_API int wrenlite_save_prepacked_for(LiteNetwork network, const char* path,
                                         const char* instruction_sets, const WrenliteArray* inputs,
                                         size_t input_count);

#ifdef __cplusplus
}
#endif

#endif
