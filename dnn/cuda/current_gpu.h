#pragma once

#include <cuda.h>

namespace wrenlite::dnn::cuda {

/// Makes a GPU the calling thread's, and then gives the thread back the context that it had.
/// Going back by cudaSetDevice() would create a context on GPU 0 for a thread that had none.
class CurrentGpu {
 public:
  explicit CurrentGpu(int id);
  ~CurrentGpu();
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  CUcontext previous_ = nullptr;
};

}  // namespace wrenlite::dnn::cuda
