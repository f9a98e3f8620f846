#include "dnn/cuda/cudnn_convolution.h"

#include <utility>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

constexpr size_t kLargestWorkspace = size_t{256} << 20;
constexpr float kOne = 1;
constexpr float kZero = 0;

/// cuDNN files these under "not supported", but no other shape or algorithm would mend them.
bool blames_installation(cudnnStatus_t status) {
  return status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER ||
         status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART ||
         status == CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH ||
         status == CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING ||
         status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
}

bool is_refusal(cudnnStatus_t status) {
  return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED &&
         !blames_installation(status);
}

/// cuDNN's default would round float32 to TF32 unasked.
cudnnMathType_t math_type(Precision precision) {
  if (precision == Precision::tf32) return CUDNN_TENSOR_OP_MATH;
  return precision == Precision::float16 ? CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION : CUDNN_FMA_MATH;
}

// FFT and Winograd are left out, because their errors are relative to a whole image or tile.
bool sums_directly(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm <= CUDNN_CONVOLUTION_FWD_ALGO_DIRECT;
}

bool sums_directly(cudnnConvolutionBwdDataAlgo_t algorithm) {
  return algorithm <= CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
}

/// `leading`, and then one field of each spatial axis. cuDNN takes two such axes or three.
std::vector<int> per_axis(std::initializer_list<int64_t> leading, const Window& window,
                          int64_t WindowAxis::*field) {
  std::vector<int> values(leading.begin(), leading.end());
  const WindowAxis& depth = window.depth;
  if (depth.input > 1 || depth.output > 1 || depth.kernel > 1 || depth.pad_begin > 0) {
    values.push_back(depth.*field);
  }
  values.push_back(window.height.*field);
  values.push_back(window.width.*field);
  return values;
}

}  // namespace

bool CudnnConvolution::is_symmetric(const WindowAxis& axis, bool transposed) {
  const int64_t slack = (transposed ? axis.output : axis.input) + 2 * axis.pad_begin -
                        (axis.kernel - 1) * axis.dilation - 1;
  return axis.pad_begin >= 0 && slack >= 0 &&
         slack / axis.stride + 1 == (transposed ? axis.input : axis.output);
}

CudnnConvolution::TensorDescriptor CudnnConvolution::describe_images(
    const std::vector<int>& extents) {
  auto images = WRENLITE_CUDA_CREATE(TensorDescriptor, cudnnCreateTensorDescriptor);
  // The extents are in the order N, C, H, W whatever the format.
  WRENLITE_CUDA_CALL(cudnnSetTensorNdDescriptorEx, images.get(), CUDNN_TENSOR_NHWC,
                     CUDNN_DATA_FLOAT, extents.size(), extents.data());
  return images;
}

CudnnConvolution::CudnnConvolution(Gpu& gpu, Precision precision, const ConvProblem& p,
                                   bool transposed)
    : gpu_(gpu),
      transposed_(transposed),
      x_(describe_images(per_axis({p.batch, p.in_channels}, p.window, &WindowAxis::input))),
      y_(describe_images(per_axis({p.batch, p.out_channels}, p.window, &WindowAxis::output))),
      filter_(WRENLITE_CUDA_CREATE(decltype(filter_), cudnnCreateFilterDescriptor)),
      convolution_(WRENLITE_CUDA_CREATE(decltype(convolution_), cudnnCreateConvolutionDescriptor)),
      activation_(WRENLITE_CUDA_CREATE(decltype(activation_), cudnnCreateActivationDescriptor)) {
  // A transposed convolution is the gradient of the one that leads from y to x.
  const std::vector<int> filter =
      transposed ? per_axis({p.in_channels, p.group_outputs()}, p.window, &WindowAxis::kernel)
                 : per_axis({p.out_channels, p.group_inputs()}, p.window, &WindowAxis::kernel);
  WRENLITE_CUDA_CALL(cudnnSetFilterNdDescriptor, filter_.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC,
                     filter.size(), filter.data());
  std::vector<int> bias(filter.size(), 1);
  bias[1] = p.out_channels;
  bias_ = describe_images(bias);

  const std::vector<int> pads = per_axis({}, p.window, &WindowAxis::pad_begin);
  WRENLITE_CUDA_CALL(cudnnSetConvolutionNdDescriptor, convolution_.get(), pads.size(), pads.data(),
                     per_axis({}, p.window, &WindowAxis::stride).data(),
                     per_axis({}, p.window, &WindowAxis::dilation).data(), CUDNN_CROSS_CORRELATION,
                     CUDNN_DATA_FLOAT);
  WRENLITE_CUDA_CALL(cudnnSetConvolutionGroupCount, convolution_.get(), p.groups);
  WRENLITE_CUDA_CALL(cudnnSetConvolutionMathType, convolution_.get(), math_type(precision));
  // The fused call is documented to refuse the option that keeps NaN. The identity keeps it anyway.
  WRENLITE_CUDA_CALL(cudnnSetActivationDescriptor, activation_.get(), CUDNN_ACTIVATION_IDENTITY,
                     CUDNN_NOT_PROPAGATE_NAN, 0.0);

  if (transposed) {
    choose_transposed();
  } else {
    choose_forward();
    may_fuse_ = p.activation.is_identity();
  }
}

/// A candidate's own math type is not adopted, so its workspace is asked for again under ours. The
/// later ones stand by, if the workspace of the first is enough for them.
template <class Result, class Measure>
void CudnnConvolution::choose(std::span<const Result> candidates, const Measure& workspace_of) {
  cudnnStatus_t fault = CUDNN_STATUS_SUCCESS;
  for (const Result& candidate : candidates) {
    if (blames_installation(candidate.status)) fault = candidate.status;
    if (candidate.status != CUDNN_STATUS_SUCCESS || candidate.determinism != CUDNN_DETERMINISTIC ||
        !sums_directly(candidate.algo)) {
      continue;
    }
    size_t bytes = 0;
    const cudnnStatus_t status = workspace_of(candidate.algo, &bytes);
    if (is_refusal(status)) continue;
    check(status, transposed_ ? "cudnnGetConvolutionBackwardDataWorkspaceSize"
                              : "cudnnGetConvolutionForwardWorkspaceSize");
    if (bytes > (algorithms_.empty() ? kLargestWorkspace : size_t(workspace_bytes_))) continue;
    if (algorithms_.empty()) workspace_bytes_ = bytes;
    algorithms_.push_back(candidate.algo);
  }
  // While some algorithm works, another may well be one for later GPUs.
  if (algorithms_.empty()) check(fault, "each of cuDNN's algorithms");
}

void CudnnConvolution::choose_forward() {
  // An algorithm can be listed once per math type.
  std::array<cudnnConvolutionFwdAlgoPerf_t, size_t{2} * CUDNN_CONVOLUTION_FWD_ALGO_COUNT> ranked{};
  int count = 0;
  const cudnnStatus_t status = cudnnGetConvolutionForwardAlgorithm_v7(
      gpu_.cudnn(), x_.get(), filter_.get(), convolution_.get(), y_.get(), ranked.size(), &count,
      ranked.data());
  if (is_refusal(status)) return;
  check(status, "cudnnGetConvolutionForwardAlgorithm_v7");
  choose(std::span(std::as_const(ranked)).first(count), [&](auto algorithm, size_t* bytes) {
    return cudnnGetConvolutionForwardWorkspaceSize(gpu_.cudnn(), x_.get(), filter_.get(),
                                                   convolution_.get(), y_.get(), algorithm, bytes);
  });
}

void CudnnConvolution::choose_transposed() {
  std::array<cudnnConvolutionBwdDataAlgoPerf_t, size_t{2} * CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT>
      ranked{};
  int count = 0;
  const cudnnStatus_t status = cudnnGetConvolutionBackwardDataAlgorithm_v7(
      gpu_.cudnn(), filter_.get(), x_.get(), convolution_.get(), y_.get(), ranked.size(), &count,
      ranked.data());
  if (is_refusal(status)) return;
  check(status, "cudnnGetConvolutionBackwardDataAlgorithm_v7");
  choose(std::span(std::as_const(ranked)).first(count), [&](auto algorithm, size_t* bytes) {
    return cudnnGetConvolutionBackwardDataWorkspaceSize(
        gpu_.cudnn(), filter_.get(), x_.get(), convolution_.get(), y_.get(), algorithm, bytes);
  });
}

void CudnnConvolution::convolve(const float* x, const float* filter, float* y, void* workspace) {
  const auto run = [&](int algorithm) {
    if (transposed_) {
      return cudnnConvolutionBackwardData(gpu_.cudnn(), &kOne, filter_.get(), filter, x_.get(), x,
                                          convolution_.get(),
                                          cudnnConvolutionBwdDataAlgo_t(algorithm), workspace,
                                          workspace_bytes_, &kZero, y_.get(), y);
    }
    return cudnnConvolutionForward(gpu_.cudnn(), &kOne, x_.get(), x, filter_.get(), filter,
                                   convolution_.get(), cudnnConvolutionFwdAlgo_t(algorithm),
                                   workspace, workspace_bytes_, &kZero, y_.get(), y);
  };
  cudnnStatus_t status = run(algorithms_.front());
  while (is_refusal(status) && algorithms_.size() > 1) {
    algorithms_.erase(algorithms_.begin());
    status = run(algorithms_.front());
  }
  check(status, transposed_ ? "cudnnConvolutionBackwardData" : "cudnnConvolutionForward");
}

bool CudnnConvolution::convolve_fused(const float* x, const float* filter, const Epilogue& epilogue,
                                      float* y, void* workspace) {
  // Only this algorithm can add a bias without an activation. The residual may be y, but not x.
  constexpr auto kAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  if (!may_fuse_ || algorithms_.front() != kAlgorithm || !epilogue.bias || epilogue.residual == x ||
      !is_aligned(epilogue.bias) || !is_aligned(epilogue.residual)) {
    return false;
  }
  // The residual cannot be null, so y stands in for it with a factor of 0.
  const cudnnStatus_t status = cudnnConvolutionBiasActivationForward(
      gpu_.cudnn(), &kOne, x_.get(), x, filter_.get(), filter, convolution_.get(), kAlgorithm,
      workspace, workspace_bytes_, epilogue.residual ? &kOne : &kZero, y_.get(),
      epilogue.residual ? epilogue.residual : y, bias_.get(), epilogue.bias, activation_.get(),
      y_.get(), y);
  // The fused kernel may want a larger workspace, which no call tells, and which is a bad
  // parameter.
  may_fuse_ = !is_refusal(status) && CUDNN_STATUS_CATEGORY(status) != CUDNN_STATUS_BAD_PARAM;
  if (may_fuse_) check(status, "cudnnConvolutionBiasActivationForward");
  return may_fuse_;
}

}  // namespace wrenlite::dnn::cuda
