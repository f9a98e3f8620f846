#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "dnn/core/error.h"

namespace wrenlite::dnn::cuda {

/// Makes a GPU the calling thread's, and relaxes the thread's capture mode, so that allocating and
/// waiting do not invalidate a graph that the application is capturing. Both are then restored.
/// Going back by cudaSetDevice() would create a context on GPU 0 for a thread that had none.
class CurrentGpu {
 public:
  explicit CurrentGpu(int id);
  ~CurrentGpu();
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  CUcontext previous_ = nullptr;
  cudaStreamCaptureMode previous_mode_ = cudaStreamCaptureModeRelaxed;
};

/// For destructors, which cannot report a failure: see Destroyer.
template <class Release>
void release_on(int id, const Release& release) {
  try {
    const CurrentGpu current(id);
    release();
  } catch (const Error&) {  // The GPU is lost, or the process is ending.
  }
}

}  // namespace wrenlite::dnn::cuda
