#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {

Kernel CudaImageKernels::resize(const ResizeProblem& p, int) const {
  std::vector<std::shared_ptr<const Buffer>> tables;
  const auto upload = [&](const Tensor& table) -> const void* {
    return table ? tables.emplace_back(gpu_.upload(table))->data() : nullptr;
  };
  const auto taps = [&](const AxisTaps& axis) {
    return ResizeImage::Taps{uint32_t(axis.input), Divisor(axis.output), uint32_t(axis.taps()),
                             static_cast<const int64_t*>(upload(axis.indices)),
                             static_cast<const float*>(upload(axis.weights))};
  };
  const ResizeImage resize{.rows = taps(p.rows),
                           .columns = taps(p.columns),
                           .channels = Divisor(p.channels),
                           .y_pitch = uint32_t(p.y_pitch),
                           .size = int(element_bytes(p.dtype)),
                           .x = {.dtype = p.dtype}};
  const auto run = [&gpu = gpu_, resize, tables,
                    count = p.images * p.rows.output * p.columns.output *
                            p.channels](const Frame& frame) {
    ResizeImage work = resize;
    work.x.data = frame.inputs[0];
    work.y = frame.outputs[0];
    gpu.launch(count, work);
  };
  return {DeviceWork{run}, "cuda resize"};
}

}  // namespace wrenlite::dnn::cuda
