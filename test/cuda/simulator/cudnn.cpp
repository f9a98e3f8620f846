// cuDNN's convolutions and their heuristics, by their definitions, for channels-last float32.

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "test/cuda/simulator/simulator.h"

using namespace wrenlite::simulator;

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace {

constexpr size_t kWorkspace = 1000;
/// N, C, D, H, W. A problem with two spatial axes has a depth of 1.
using Extents = std::array<int, 5>;

template <size_t Size>
void add_depth(std::array<int, Size>& values, int given, int depth) {
  if (given == Size) return;
  std::copy_backward(values.end() - 3, values.end() - 1, values.end());
  values[Size - 3] = depth;
}

struct Images {
  int rank = 0;
  Extents extents{};
  Extents strides{};

  explicit Images(cudnnTensorDescriptor_t descriptor) {
    cudnnDataType_t type{};
    cudnnGetTensorNdDescriptor(descriptor, 5, &type, &rank, extents.data(), strides.data());
    add_depth(extents, rank, 1);
    add_depth(strides, rank, 0);
  }

  int64_t size() const { return int64_t{extents[0]} * strides[0]; }
  int64_t pixel(int n, int z, int y, int x) const {
    return int64_t{n} * strides[0] + int64_t{z} * strides[2] + int64_t{y} * strides[3] +
           int64_t{x} * strides[4];
  }
};

/// y = conv(x, filter).
struct Convolution {
  Images x;
  Images y;
  Extents filter{};
  std::array<int, 3> pads{};
  std::array<int, 3> strides{};
  std::array<int, 3> dilations{};
  int groups = 0;
  cudnnMathType_t math{};
  bool is_valid = false;

  Convolution(cudnnTensorDescriptor_t input, cudnnFilterDescriptor_t weights,
              cudnnConvolutionDescriptor_t window, cudnnTensorDescriptor_t output)
      : x(input), y(output) {
    cudnnDataType_t type{};
    cudnnTensorFormat_t format{};
    cudnnConvolutionMode_t mode{};
    int rank = 0;
    int axes = 0;
    Extents expected{};
    cudnnGetFilterNdDescriptor(weights, 5, &type, &format, &rank, filter.data());
    cudnnGetConvolutionNdDescriptor(window, 3, &axes, pads.data(), strides.data(), dilations.data(),
                                    &mode, &type);
    cudnnGetConvolutionGroupCount(window, &groups);
    cudnnGetConvolutionMathType(window, &math);
    const cudnnStatus_t status =
        cudnnGetConvolutionNdForwardOutputDim(window, input, weights, rank, expected.data());
    add_depth(filter, rank, 1);
    add_depth(expected, rank, 1);
    add_depth(pads, axes, 0);
    add_depth(strides, axes, 1);
    add_depth(dilations, axes, 1);
    is_valid = status == CUDNN_STATUS_SUCCESS && expected == y.extents && x.rank == rank &&
               y.rank == rank && axes == rank - 2 && format == CUDNN_TENSOR_NHWC &&
               mode == CUDNN_CROSS_CORRELATION && x.strides[1] == 1 && y.strides[1] == 1 &&
               filter[1] * groups == x.extents[1] && filter[0] % groups == 0;
  }

  int taps() const { return filter[2] * filter[3] * filter[4]; }

  bool accepts(cudnnHandle_t handle, const void* x_data, const void* w, const void* y_data,
               const void* workspace, size_t workspace_bytes) const {
    const auto suits = [&](const void* memory, int64_t floats) {
      return is_on_gpu(handle->stream, memory, floats * 4) && has_alignment(memory, 16);
    };
    variable("math type") = math;
    return is_valid && x_data != y_data && suits(x_data, x.size()) && suits(y_data, y.size()) &&
           suits(w, int64_t{filter[0]} * taps() * filter[1]) && workspace_bytes >= kWorkspace &&
           suits(workspace, workspace_bytes / 4);
  }

  /// Calls visit(offset in x, in the filter, in y) for each run of a group's inputs that meets an
  /// output.
  template <class Visit>
  void for_each_product(const Visit& visit) const {
    const Extents& out = y.extents;
    for (int pixel = 0; pixel < y.size() / out[1]; ++pixel) {
      const int n = pixel / out[4] / out[3] / out[2];
      const std::array at = {pixel / out[4] / out[3] % out[2], pixel / out[4] % out[3],
                             pixel % out[4]};
      for (int tap = 0; tap < taps(); ++tap) {
        std::array from = {tap / filter[4] / filter[3], tap / filter[4] % filter[3],
                           tap % filter[4]};
        bool is_inside = true;
        for (int a = 0; a < 3; ++a) {
          from[a] = at[a] * strides[a] + from[a] * dilations[a] - pads[a];
          is_inside = is_inside && from[a] >= 0 && from[a] < x.extents[2 + a];
        }
        for (int64_t k = 0; is_inside && k < filter[0]; ++k) {
          visit(x.pixel(n, from[0], from[1], from[2]) + k / (filter[0] / groups) * filter[1],
                (k * taps() + tap) * filter[1], y.pixel(n, at[0], at[1], at[2]) + k);
        }
      }
    }
  }
};

const float* floats(const void* memory) { return static_cast<const float*>(memory); }

/// y = act(alpha * conv(x) + beta * z + bias), where z is not read if beta is 0.
cudnnStatus_t forward(cudnnHandle_t handle, const Convolution& conv, float alpha, const void* x,
                      const void* w, float beta, const void* z, const void* bias, bool rectifies,
                      void* y, void* workspace) {
  const auto kernel = [=] {
    std::memset(workspace, 0xff, kWorkspace);
    std::vector<float> sums(conv.y.size());
    conv.for_each_product([&](int64_t in_x, int64_t in_w, int64_t in_y) {
      sums[in_y] += dot(floats(x) + in_x, floats(w) + in_w, conv.filter[1]);
    });
    for (size_t i = 0; i < sums.size(); ++i) {
      const float sum = alpha * sums[i] + (beta != 0 ? beta * floats(z)[i] : 0) +
                        (bias != nullptr ? floats(bias)[i % conv.filter[0]] : 0);
      static_cast<float*>(y)[i] = rectifies ? std::fmax(sum, 0.0F) : sum;
    }
  };
  return enqueue(handle->stream, kernel) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}

/// Success, unless a test has set another status for this part of the library.
cudnnStatus_t status_of(const std::string& part) {
  return static_cast<cudnnStatus_t>(variable("status of cuDNN's " + part));
}

/// Lists algorithms that must be passed over before those that work.
template <class Result, class Algorithm>
cudnnStatus_t rank(const Convolution& conv, Algorithm fft, Algorithm other,
                   std::initializer_list<Algorithm> working, int room, int* count,
                   Result* results) {
  if (!conv.is_valid || room < 2 + std::ssize(working)) return CUDNN_STATUS_BAD_PARAM;
  const auto status =
      variable("libraries refuse") != 0 ? CUDNN_STATUS_NOT_SUPPORTED : status_of("candidates");
  results[0] = {.algo = fft, .status = status, .determinism = CUDNN_DETERMINISTIC};
  results[1] = {.algo = other, .status = status, .determinism = CUDNN_NON_DETERMINISTIC};
  *count = 2;
  for (const Algorithm algorithm : working)
    results[(*count)++] = {.algo = algorithm, .status = status, .determinism = CUDNN_DETERMINISTIC};
  return status_of("heuristic");
}

constexpr auto kForward = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
constexpr auto kSecondForward = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
constexpr auto kBackward = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;

}  // namespace

#define SIMULATED            \
  const Call call(__func__); \
  if (call.fails()) return CUDNN_STATUS_EXECUTION_FAILED

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  SIMULATED;
  if (breaks_a_capture()) return CUDNN_STATUS_INTERNAL_ERROR;
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  SIMULATED;
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  SIMULATED;
  handle->stream = streamId;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, cudnnTensorDescriptor_t srcDesc,
                                                     cudnnFilterDescriptor_t filterDesc,
                                                     cudnnConvolutionDescriptor_t convDesc,
                                                     cudnnTensorDescriptor_t destDesc,
                                                     int requestedAlgoCount, int* returnedAlgoCount,
                                                     cudnnConvolutionFwdAlgoPerf_t* perfResults) {
  SIMULATED;
  return rank({srcDesc, filterDesc, convDesc, destDesc}, CUDNN_CONVOLUTION_FWD_ALGO_FFT,
              CUDNN_CONVOLUTION_FWD_ALGO_GEMM, {kForward, kSecondForward}, requestedAlgoCount,
              returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t, cudnnFilterDescriptor_t filterDesc, cudnnTensorDescriptor_t diffDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t gradDesc, int requestedAlgoCount,
    int* returnedAlgoCount, cudnnConvolutionBwdDataAlgoPerf_t* perfResults) {
  SIMULATED;
  return rank({gradDesc, filterDesc, convDesc, diffDesc}, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT,
              CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, {kBackward}, requestedAlgoCount, returnedAlgoCount,
              perfResults);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, cudnnTensorDescriptor_t xDesc,
                                                      cudnnFilterDescriptor_t wDesc,
                                                      cudnnConvolutionDescriptor_t convDesc,
                                                      cudnnTensorDescriptor_t yDesc,
                                                      cudnnConvolutionFwdAlgo_t,
                                                      size_t* sizeInBytes) {
  SIMULATED;
  *sizeInBytes = kWorkspace;
  const Convolution conv(xDesc, wDesc, convDesc, yDesc);
  return conv.is_valid ? status_of("workspace") : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t, cudnnFilterDescriptor_t wDesc, cudnnTensorDescriptor_t dyDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t dxDesc,
    cudnnConvolutionBwdDataAlgo_t, size_t* sizeInBytes) {
  SIMULATED;
  *sizeInBytes = kWorkspace;
  const Convolution conv(dxDesc, wDesc, convDesc, dyDesc);
  return conv.is_valid ? status_of("workspace") : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                      cudnnTensorDescriptor_t xDesc, const void* x,
                                      cudnnFilterDescriptor_t wDesc, const void* w,
                                      cudnnConvolutionDescriptor_t convDesc,
                                      cudnnConvolutionFwdAlgo_t algo, void* workSpace,
                                      size_t workSpaceSizeInBytes, const void* beta,
                                      cudnnTensorDescriptor_t yDesc, void* y) {
  SIMULATED;
  const Convolution conv(xDesc, wDesc, convDesc, yDesc);
  if ((algo != kForward && algo != kSecondForward) ||
      !conv.accepts(handle, x, w, y, workSpace, workSpaceSizeInBytes)) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  if (const auto status = status_of(algo == kForward ? "first choice" : "second choice"))
    return status;
  return forward(handle, conv, *floats(alpha), x, w, *floats(beta), y, nullptr, false, y,
                 workSpace);
}

/// The module takes a bad parameter here for a refusal, so a real mistake gets another status.
cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void* alpha1, cudnnTensorDescriptor_t xDesc, const void* x,
    cudnnFilterDescriptor_t wDesc, const void* w, cudnnConvolutionDescriptor_t convDesc,
    cudnnConvolutionFwdAlgo_t algo, void* workSpace, size_t workSpaceSizeInBytes,
    const void* alpha2, cudnnTensorDescriptor_t zDesc, const void* z,
    cudnnTensorDescriptor_t biasDesc, const void* bias, cudnnActivationDescriptor_t activationDesc,
    cudnnTensorDescriptor_t yDesc, void* y) {
  SIMULATED;
  if (variable("libraries refuse to fuse") != 0) return CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
  if (const auto status = status_of("first choice")) return status;
  const Convolution conv(xDesc, wDesc, convDesc, yDesc);
  const Images biases(biasDesc);
  cudnnActivationMode_t mode{};
  cudnnNanPropagation_t nans{};
  double ceiling = 0;
  cudnnGetActivationDescriptor(activationDesc, &mode, &nans, &ceiling);
  if (algo != kForward || !conv.accepts(handle, x, w, y, workSpace, workSpaceSizeInBytes) ||
      !conv.accepts(handle, x, w, z, workSpace, workSpaceSizeInBytes) ||
      Images(zDesc).strides != conv.y.strides || biases.rank != conv.y.rank ||
      biases.extents != Extents{1, conv.filter[0], 1, 1, 1} || biases.strides[1] != 1 ||
      !is_on_gpu(handle->stream, bias, biases.size() * 4) || !has_alignment(bias, 16) ||
      nans != CUDNN_NOT_PROPAGATE_NAN ||
      (mode != CUDNN_ACTIVATION_RELU && mode != CUDNN_ACTIVATION_IDENTITY)) {
    return CUDNN_STATUS_INTERNAL_ERROR;
  }
  return forward(handle, conv, *floats(alpha1), x, w, *floats(alpha2), z, bias,
                 mode == CUDNN_ACTIVATION_RELU, y, workSpace);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t wDesc, const void* w,
                                           cudnnTensorDescriptor_t dyDesc, const void* dy,
                                           cudnnConvolutionDescriptor_t convDesc,
                                           cudnnConvolutionBwdDataAlgo_t algo, void* workSpace,
                                           size_t workSpaceSizeInBytes, const void* beta,
                                           cudnnTensorDescriptor_t dxDesc, void* dx) {
  SIMULATED;
  const Convolution conv(dxDesc, wDesc, convDesc, dyDesc);
  if (algo != kBackward || *floats(alpha) != 1 || *floats(beta) != 0 ||
      !conv.accepts(handle, dx, w, dy, workSpace, workSpaceSizeInBytes)) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  const auto kernel = [=, sums = static_cast<float*>(dx)] {
    std::memset(workSpace, 0xff, kWorkspace);
    std::fill_n(sums, conv.x.size(), 0.0F);
    conv.for_each_product([&](int64_t in_x, int64_t in_w, int64_t in_y) {
      for (int c = 0; c < conv.filter[1]; ++c)
        sums[in_x + c] += floats(w)[in_w + c] * floats(dy)[in_y];
    });
  };
  return enqueue(handle->stream, kernel) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}
