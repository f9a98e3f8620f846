// Chooses how a convolution runs, and fits its operands to that.

#include <algorithm>

#include "dnn/cuda/binding.h"
#include "dnn/cuda/cudnn_convolution.h"

namespace wrenlite::dnn::cuda {
namespace {

constexpr std::array kAxes = {&Window::depth, &Window::height, &Window::width};

/// Attributes can be far larger than any image, and kernels hold them in 32 bits.
bool has_small_attributes(const Window& window) {
  constexpr int64_t kLargest = 1 << 24;
  return std::all_of(kAxes.begin(), kAxes.end(), [&](auto member) {
    const WindowAxis& a = window.*member;
    return std::max({a.kernel, a.stride, a.dilation, std::abs(a.pad_begin), std::abs(a.pad_end)}) <
           kLargest;
  });
}

Layout pixel_rows(int64_t pixels, int64_t channels, int64_t pitch) {
  return {{DType::f32, {pixels, channels}}, {pitch, 1}};
}

Layout result_rows(const ConvProblem& p, int64_t pitch) {
  return pixel_rows(p.batch * p.window.output_pixels(), p.out_channels, pitch);
}

/// The pitch is 0 if there is no residual.
Layout residual_rows(const ConvProblem& p) {
  return result_rows(p, p.residual_pitch > 0 ? p.residual_pitch : p.y_pitch);
}

Layout input_images(const ConvProblem& p, int64_t pitch) {
  const Window& w = p.window;
  Layout images =
      Layout::dense({DType::f32, {p.batch, w.depth.input, w.height.input, w.width.input, pitch}});
  images.shape[4] = p.in_channels;
  return images;
}

/// The weights with their axes in another order. Constant ones are rearranged once.
class Filter {
 public:
  /// `order` is of the axes: group, output, input, tap.
  Filter(Gpu& gpu, const ConvProblem& p, bool transposed, const AxisOrder& order,
         Scratch& scratch) {
    const TensorType type{DType::f32,
                          {p.groups, p.group_outputs(), p.group_inputs(), p.window.taps()}};
    const Layout given = Layout::dense(type, transposed ? AxisOrder{0, 2, 1, 3} : row_major(4));
    const Layout wanted = Layout::dense(type, order);
    if (p.constant_weights) {
      constant_ = gpu.upload(p.constant_weights, given, wanted);
    } else if (type.bytes() > 0) {
      copy_.emplace(given, wanted, type.bytes(), scratch);
    }
  }

  const float* get(Gpu& gpu, const Frame& frame) const {
    if (constant_) return constant_->as<float>();
    return copy_ ? copy_->fill(gpu, frame, frame.in<float>(1)) : nullptr;
  }

  /// For Kernel::packed_inputs.
  uint64_t packed_inputs() const { return constant_ ? 0b10 : 0; }

 private:
  std::shared_ptr<const Buffer> constant_;
  std::optional<Staged> copy_;
};

/// The input as cuDNN takes it: in place if it can be, else copied, with any padding written out.
class LibraryInput {
 public:
  LibraryInput(const ConvProblem& given, const ConvProblem& padded, Scratch& scratch)
      : images_(input_images(padded, padded.in_channels)),
        copy_(input_images(given, given.x_pitch), {input_images(given, 1), images_.strides},
              images_.bytes(), scratch),
        is_padded_(padded.window.input_pixels() != given.window.input_pixels()),
        is_dense_(given.x_pitch == given.in_channels) {
    for (int i = 0; i < std::ssize(kAxes); ++i) {
      const int64_t pad = (given.window.*kAxes[i]).pad_begin - (padded.window.*kAxes[i]).pad_begin;
      first_pixel_ += pad * images_.strides[1 + i];
    }
  }

  const float* get(Gpu& gpu, const Frame& frame) const {
    const auto* x = frame.in<float>(0);
    if (is_dense_ && !is_padded_ && is_aligned(x)) return x;
    if (is_padded_) gpu.fill_zero(copy_.memory(frame), images_.bytes());
    return copy_.fill(gpu, frame, x, first_pixel_);
  }

 private:
  Layout images_;
  Staged copy_;
  bool is_padded_;
  bool is_dense_;
  int64_t first_pixel_ = 0;
};

/// The problem with uneven padding made part of its input, if cuDNN can then take it.
std::optional<ConvProblem> with_symmetric_padding(ConvProblem p, bool transposed) {
  double elements = double(p.batch) * double(p.in_channels);
  for (const auto member : kAxes) {
    WindowAxis& axis = p.window.*member;
    if (!CudnnConvolution::is_symmetric(axis, transposed)) {
      if (transposed || axis.pad_begin < 0 || axis.pad_end < 0) return std::nullopt;
      axis.input += axis.pad_begin + axis.pad_end;
      axis.pad_begin = axis.pad_end = 0;
      if (!CudnnConvolution::is_symmetric(axis, false)) return std::nullopt;
    }
    elements *= double(axis.input);
  }
  if (elements > DeviceKernels::kMaxElements) return std::nullopt;
  return p;
}

Kernel by_library(const CudaKernels& kernels, const ConvProblem& p, bool transposed) {
  const std::optional<ConvProblem> padded = with_symmetric_padding(p, transposed);
  if (!padded || p.in_channels * p.window.input_pixels() == 0) return {};
  Gpu& gpu = kernels.gpu();
  const auto library =
      std::make_shared<CudnnConvolution>(gpu, kernels.precision(), *padded, transposed);
  if (!library->is_supported()) return {};

  Scratch scratch;
  const LibraryInput input(p, *padded, scratch);
  const Filter filter(gpu, p, transposed,
                      transposed ? AxisOrder{0, 2, 3, 1} : AxisOrder{0, 1, 3, 2}, scratch);
  const Layout dense = result_rows(p, p.out_channels);
  const Scratch::Region own_sums = scratch.add(dense.bytes());
  const Scratch::Region workspace = scratch.add(library->workspace_bytes());
  const Finisher finish(result_rows(p, p.y_pitch), dense, residual_rows(p));

  const auto run = [=, &gpu, activation = p.activation, y_is_dense = p.y_pitch == p.out_channels,
                    residual_is_dense = residual_rows(p).is_dense()](const Frame& frame) {
    const float* const x = input.get(gpu, frame);
    const float* const weights = filter.get(gpu, frame);
    const Epilogue epilogue = epilogue_of(frame, activation);
    auto* const y = frame.out<float>(0);
    const bool writes_y = y_is_dense && is_aligned(y);
    if (writes_y && (residual_is_dense || !epilogue.residual) &&
        library->convolve_fused(x, weights, epilogue, y, workspace.in(frame))) {
      return;
    }
    float* const sums = writes_y && epilogue.residual != y ? y : own_sums.in(frame);
    library->convolve(x, weights, sums, workspace.in(frame));
    finish(gpu, epilogue, y, sums);
  };
  return {DeviceWork{run}, "cudnn", scratch.bytes(), filter.packed_inputs()};
}

Kernel by_threads(Gpu& gpu, const ConvProblem& p, bool transposed) {
  Scratch scratch;
  const Filter filter(gpu, p, transposed, {3, 2, 0, 1}, scratch);
  const DirectConv conv{.threads = {p.batch, p.window, p.out_channels},
                        .window = p.window,
                        .transposed = transposed,
                        .group_inputs = uint32_t(p.group_inputs()),
                        .group_outputs = Divisor(p.group_outputs()),
                        .out_channels = uint32_t(p.out_channels),
                        .x_pitch = uint32_t(p.x_pitch),
                        .y_pitch = uint32_t(p.y_pitch),
                        .residual_pitch = uint32_t(p.residual_pitch)};
  const auto run = [&gpu, conv, filter, activation = p.activation](const Frame& frame) {
    DirectConv work = conv;
    work.epilogue = epilogue_of(frame, activation);
    work.y = frame.out<float>(0);
    work.x = frame.in<float>(0);
    work.weights = filter.get(gpu, frame);
    gpu.launch(work.threads.count(), work);
  };
  return {DeviceWork{run}, "cuda direct convolution", scratch.bytes(), filter.packed_inputs()};
}

Kernel convolution(const CudaKernels& kernels, const ConvProblem& p, bool transposed) {
  if (!has_small_attributes(p.window)) return {};
  // A depthwise layer only moves memory, so one pass with its epilogue is the least it can cost.
  const bool is_depthwise = p.groups > 1 && p.group_inputs() == 1;
  Kernel kernel = is_depthwise ? Kernel() : by_library(kernels, p, transposed);
  if (!kernel.run) kernel = by_threads(kernels.gpu(), p, transposed);
  return kernel;
}

}  // namespace

Kernel CudaKernels::conv(const ConvProblem& p, int threads) const {
  if (p.groups != 1 || !p.window.is_pointwise()) return convolution(*this, p, false);
  return matmul({.a = pixel_rows(p.batch * p.window.input_pixels(), p.in_channels, p.x_pitch),
                 .b = {{DType::f32, {p.in_channels, p.out_channels}}, {1, p.in_channels}},
                 .y = result_rows(p, p.y_pitch),
                 .residual = residual_rows(p),
                 .activation = p.activation},
                threads);
}

Kernel CudaKernels::conv_transpose(const ConvProblem& p, int) const {
  return convolution(*this, p, true);
}

Kernel CudaKernels::pool(const PoolProblem& p) const {
  if (p.dtype != DType::f32 || !has_small_attributes(p.window)) return {};
  const auto run = [&gpu = gpu_, p,
                    threads = ImageThreads(p.batch, p.window, p.channels)](const Frame& frame) {
    gpu.launch(threads.count(), Pool{threads, p, frame.out<float>(0), frame.in<float>(0)});
  };
  return {DeviceWork{run}, "cuda pool"};
}

}  // namespace wrenlite::dnn::cuda
