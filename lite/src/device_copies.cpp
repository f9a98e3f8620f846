#include "lite/src/device_copies.h"

#include "dnn/device/device_kernels.h"

namespace wrenlite {
namespace {

/// The same memory with an axis for each element's bytes, which need no alignment.
Layout bytewise(Layout layout) {
  const int64_t size = element_bytes(layout.dtype);
  for (int64_t& stride : layout.strides) stride *= size;
  layout.dtype = DType::u8;
  layout.shape.push_back(size);
  layout.strides.push_back(1);
  return layout;
}

/// The two do not overlap.
void queue_copy(dnn::Device& device, const Layout& to, void* target, const Layout& from,
                const void* source) {
  if (to.is_dense() && from.is_dense()) return device.copy(target, source, to.bytes());
  const dnn::CopyProblem problem{bytewise(from), bytewise(to)};
  require(dnn::DeviceKernels::can_address(problem.x) && dnn::DeviceKernels::can_address(problem.y),
          "a strided tensor on a GPU can span at most 2 GiB");
  device.kernels(dnn::Precision::float32).copy(problem).run({&source, &target});
}

bool overlap(const Layout& a, const std::byte* a_first, const Layout& b, const std::byte* b_first) {
  const dnn::MemorySpan x = dnn::MemorySpan::of(a);
  const dnn::MemorySpan y = dnn::MemorySpan::of(b);
  const uintptr_t x_start = reinterpret_cast<uintptr_t>(a_first) + x.offset;
  const uintptr_t y_start = reinterpret_cast<uintptr_t>(b_first) + y.offset;
  return x_start < y_start + y.bytes && y_start < x_start + x.bytes;
}

}  // namespace

void zero_on_device(dnn::Device& device, const Layout& layout, std::byte* target) {
  if (layout.is_dense()) return device.use([&] { device.fill_zero(target, layout.bytes()); });
  const Buffer zero(element_bytes(layout.dtype), device.memory());
  device.use([&] {
    device.fill_zero(zero.data(), zero.size());
    queue_copy(device, layout, target, {layout, Dims::filled(layout.shape.rank(), 0)}, zero.data());
  });
}

void copy_on_device(dnn::Device& device, const Layout& to, std::byte* target, const Layout& from,
                    const std::byte* source) {
  if (!overlap(to, target, from, source)) {
    return device.use([&] { queue_copy(device, to, target, from, source); });
  }
  const Buffer copy(to.bytes(), device.memory());
  device.use([&] {
    queue_copy(device, Layout::dense(to), copy.data(), from, source);
    queue_copy(device, to, target, Layout::dense(to), copy.data());
  });
}

}  // namespace wrenlite
