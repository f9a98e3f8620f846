/* Tensors. Each function returns 0, or -1 with the cause in LITE_get_last_error(). */
#ifndef WRENLITE_TENSOR_C_H
#define WRENLITE_TENSOR_C_H

#include <stddef.h>
#include <stdint.h>

/* Builds made for MegEngine Lite may have only the folder of these two on their include path. */
#if __has_include("lite/macro.h")
#include "lite/common_enum_c.h"
#include "lite/macro.h"
#else
#include "common_enum_c.h"
#include "macro.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define LAYOUT_MAX_DIM (7)

/* Rank 0 means no shape at all; a scalar has the shape {1}. */
typedef struct LiteLayout {
  size_t shapes[LAYOUT_MAX_DIM];
  size_t ndim;
  LiteDataType data_type;
} LiteLayout;

typedef struct LiteTensorDesc {
  int is_pinned_host;
  LiteLayout layout;
  LiteDeviceType device_type;
  int device_id;
} LiteTensorDesc;

/* No shape, float32. */
extern LITE_API const LiteLayout default_layout;
/* default_layout on CPU 0. */
extern LITE_API const LiteTensorDesc default_desc;

typedef void* LiteTensor;

/* Tensors from these three belong to the caller. */
LITE_API int LITE_make_tensor(LiteTensorDesc description, LiteTensor* tensor);
/* A view of a range of each of the first `count` axes. Bounds are read as signed, and clamped, as
   in numpy. A null `step` means 1. */
LITE_API int LITE_tensor_slice(LiteTensor tensor, const size_t* start, const size_t* end,
                               const size_t* step, size_t count, LiteTensor* slice);
/* LITE_DEVICE_DEFAULT and an id of -1 mean those of the first tensor. */
LITE_API int LITE_tensor_concat(LiteTensor* tensors, int count, int axis,
                                LiteDeviceType device_type, int device_id, LiteTensor* result);
/* Does nothing to a tensor that belongs to a network, or that is already destroyed. */
LITE_API int LITE_destroy_tensor(LiteTensor tensor);

/* Makes the tensor contiguous. It keeps its memory if that is large enough. */
LITE_API int LITE_set_tensor_layout(LiteTensor tensor, LiteLayout layout);
/* These two borrow the caller's memory, at any alignment, and never free it. */
LITE_API int LITE_reset_tensor_memory(LiteTensor tensor, void* memory, size_t bytes);
LITE_API int LITE_reset_tensor(LiteTensor tensor, LiteLayout layout, void* memory);
/* One extent may be -1, which stands for what is left. */
LITE_API int LITE_tensor_reshape(LiteTensor tensor, const int* shape, int rank);
LITE_API int LITE_tensor_fill_zero(LiteTensor tensor);
/* A contiguous target takes the source's shape; a strided one must already have it. */
LITE_API int LITE_tensor_copy(LiteTensor target, LiteTensor source);
/* The target takes the source's memory, layout and strides. */
LITE_API int LITE_tensor_share_memory_with(LiteTensor target, LiteTensor source);

/* The first element. Memory of the tensor's own is allocated, and zeroed, on first use. */
LITE_API int LITE_get_tensor_memory(LiteTensor tensor, void** data);
/* The element at an index, of which the first `count` entries are given and the rest are 0. */
LITE_API int LITE_get_tensor_memory_with_index(LiteTensor tensor, const size_t* index, size_t count,
                                               void** data);
LITE_API int LITE_get_tensor_total_size_in_byte(LiteTensor tensor, size_t* bytes);
LITE_API int LITE_get_tensor_layout(LiteTensor tensor, LiteLayout* layout);
LITE_API int LITE_get_tensor_device_type(LiteTensor tensor, LiteDeviceType* device_type);
LITE_API int LITE_get_tensor_device_id(LiteTensor tensor, int* device_id);
LITE_API int LITE_is_pinned_host(LiteTensor tensor, int* is_pinned_host);
LITE_API int LITE_is_memory_continue(LiteTensor tensor, int* is_contiguous);

#ifdef __cplusplus
}
#endif

#endif
