#pragma once

#include <vector>

#include "dnn/cuda/gpu.h"

namespace wrenlite::dnn::cuda {

/// A convolution by cuDNN. It is given only what every version takes: dense channels-last images
/// and filters, at aligned addresses, with the same padding on both sides.
class CudnnConvolution {
 public:
  /// Whether padding both sides by `pad_begin` gives the axis its extents.
  static bool is_symmetric(const WindowAxis& axis, bool transposed);

  /// All axes are symmetric, and the pitches are not looked at.
  CudnnConvolution(Gpu& gpu, Precision precision, const ConvProblem& problem, bool transposed);

  bool is_supported() const { return !algorithms_.empty(); }
  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// The filter is ConvProblem's weights with the taps before the last axis of channels.
  void convolve(const float* x, const float* filter, float* y, void* workspace);
  /// The same with the whole epilogue, whose residual is dense and may be y. Returns false, having
  /// done nothing, if cuDNN cannot fuse that one. Its ReLU would turn NaN into 0, and is not used.
  bool convolve_fused(const float* x, const float* filter, const Epilogue& epilogue, float* y,
                      void* workspace);

 private:
  using TensorDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

  static TensorDescriptor describe_images(const std::vector<int>& extents);
  void choose_forward();
  void choose_transposed();
  template <class Result, class Measure>
  void choose(std::span<const Result> candidates, const Measure& workspace_of);

  Gpu& gpu_;
  bool transposed_;
  TensorDescriptor x_;
  TensorDescriptor y_;
  TensorDescriptor bias_;
  Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> filter_;
  Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> convolution_;
  Owned<cudnnActivationDescriptor_t, cudnnDestroyActivationDescriptor> activation_;
  /// cudnnConvolutionFwdAlgo_t or, if transposed, cudnnConvolutionBwdDataAlgo_t, the best first.
  /// Only trying tells for sure whether one runs or fuses. That happens in a plan's first run,
  /// which is never recorded.
  std::vector<int> algorithms_;
  int64_t workspace_bytes_ = 0;
  bool may_fuse_ = false;
};

}  // namespace wrenlite::dnn::cuda
