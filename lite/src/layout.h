// Between the API's layouts, which are checked here, and the engine's types.
#pragma once

#include "dnn/core/shape.h"
#include "lite/tensor.h"

namespace wrenlite {

DType from_lite(LiteDataType type);
LiteDataType to_lite(DType dtype);

/// Rank 0 stays rank 0: what it means is up to the caller.
TensorType from_lite(const lite::Layout& layout);
lite::Layout to_lite(const TensorType& type);

/// How a tensor of the engine appears at the API, where a scalar has the shape {1}.
TensorType as_seen_by_caller(TensorType type);

/// An Error for a kind of device that Wrenlite has no back end for.
void require_available(LiteDeviceType device);
/// The default device id, -1, is the first GPU.
inline int gpu_index(int device_id) { return device_id == -1 ? 0 : device_id; }

}  // namespace wrenlite
