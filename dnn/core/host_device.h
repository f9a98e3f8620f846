#pragma once

/// Marks a function that both the CPU and CUDA kernels call. constexpr functions need no mark.
#ifdef __CUDACC__
#define WRENLITE_HOST_DEVICE __host__ __device__
#else
#define WRENLITE_HOST_DEVICE
#endif
