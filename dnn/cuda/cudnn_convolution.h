#pragma once

#include <optional>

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

  bool is_supported() const { return algorithm_.has_value(); }
  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// The filter is ConvProblem's weights with the taps before the last axis of channels.
  void convolve(const float* x, const float* filter, float* y, void* workspace) const;
  /// The same with the whole epilogue, whose residual is dense and may be y. Returns false, having
  /// done nothing, if cuDNN cannot fuse that one.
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
  /// A cudnnConvolutionFwdAlgo_t or, if transposed, a cudnnConvolutionBwdDataAlgo_t.
  std::optional<int> algorithm_;
  int64_t workspace_bytes_ = 0;
  /// Only trying tells for sure. That happens in a plan's first run, which is never recorded.
  bool may_fuse_ = false;
};

}  // namespace wrenlite::dnn::cuda
