#include "lite-c/src/convert.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/tensor_c.h"

using namespace wrenlite::c;

namespace {

/// One entry per axis. The count is checked first, so that a wrong one reads nothing.
template <class T>
std::vector<T> per_axis(const T* first, int64_t count, const char* what) {
  wrenlite::require(count <= LAYOUT_MAX_DIM, "{} has {} entries, but a layout has at most {} axes",
                    what, count, LAYOUT_MAX_DIM);
  const std::span<const T> entries = array_of(first, count, what);
  return {entries.begin(), entries.end()};
}

}  // namespace

const LiteLayout default_layout = {.data_type = LITE_FLOAT};
const LiteTensorDesc default_desc = {.layout = {.data_type = LITE_FLOAT}, .device_type = LITE_CPU};

int LITE_make_tensor(LiteTensorDesc description, LiteTensor* tensor) {
  return guard_result(tensor, [&] {
    return add_tensor(std::make_shared<lite::Tensor>(description.device_id, description.device_type,
                                                     from_c(description.layout),
                                                     description.is_pinned_host != 0));
  });
}

int LITE_tensor_slice(LiteTensor tensor, const size_t* start, const size_t* end, const size_t* step,
                      size_t count, LiteTensor* slice) {
  return guard_result(slice, [&] {
    const std::shared_ptr<lite::Tensor> source = tensor_of(tensor);
    return add_tensor(source->slice(per_axis(start, count, "start"), per_axis(end, count, "end"),
                                    per_axis(step, step == nullptr ? 0 : count, "step")));
  });
}

int LITE_tensor_concat(LiteTensor* tensors, int count, int axis, LiteDeviceType device_type,
                       int device_id, LiteTensor* result) {
  return guard_result(result, [&] {
    std::vector<lite::Tensor> parts;
    for (LiteTensor handle : array_of(tensors, count, "the array of tensors")) {
      parts.push_back(*tensor_of(handle));
    }
    return add_tensor(lite::TensorUtils::concat(parts, axis, device_type, device_id));
  });
}

int LITE_destroy_tensor(LiteTensor tensor) {
  return guard([&] { destroy_tensor(tensor); });
}

int LITE_set_tensor_layout(LiteTensor tensor, LiteLayout layout) {
  return guard([&] { tensor_of(tensor)->set_layout(from_c(layout)); });
}

int LITE_reset_tensor_memory(LiteTensor tensor, void* memory, size_t bytes) {
  return guard([&] { tensor_of(tensor)->reset(memory, bytes); });
}

int LITE_reset_tensor(LiteTensor tensor, LiteLayout layout, void* memory) {
  return guard([&] { tensor_of(tensor)->reset(memory, from_c(layout)); });
}

int LITE_tensor_reshape(LiteTensor tensor, const int* shape, int rank) {
  return guard([&] { tensor_of(tensor)->reshape(per_axis(shape, rank, "the shape")); });
}

int LITE_tensor_fill_zero(LiteTensor tensor) {
  return guard([&] { tensor_of(tensor)->fill_zero(); });
}

int LITE_tensor_copy(LiteTensor target, LiteTensor source) {
  return guard([&] { tensor_of(target)->copy_from(*tensor_of(source)); });
}

int LITE_tensor_share_memory_with(LiteTensor target, LiteTensor source) {
  return guard([&] { tensor_of(target)->share_memory_with(*tensor_of(source)); });
}

int LITE_get_tensor_memory(LiteTensor tensor, void** data) {
  return guard_result(data, [&] { return tensor_of(tensor)->get_memory_ptr(); });
}

int LITE_get_tensor_memory_with_index(LiteTensor tensor, const size_t* index, size_t count,
                                      void** data) {
  return guard_result(
      data, [&] { return tensor_of(tensor)->get_memory_ptr(per_axis(index, count, "the index")); });
}

int LITE_get_tensor_total_size_in_byte(LiteTensor tensor, size_t* bytes) {
  return guard_result(bytes, [&] { return tensor_of(tensor)->get_tensor_total_size_in_byte(); });
}

int LITE_get_tensor_layout(LiteTensor tensor, LiteLayout* layout) {
  return guard_result(layout, [&] { return to_c(tensor_of(tensor)->get_layout()); });
}

int LITE_get_tensor_device_type(LiteTensor tensor, LiteDeviceType* device_type) {
  return guard_result(device_type, [&] { return tensor_of(tensor)->get_device_type(); });
}

int LITE_get_tensor_device_id(LiteTensor tensor, int* device_id) {
  return guard_result(device_id, [&] { return tensor_of(tensor)->get_device_id(); });
}

int LITE_is_pinned_host(LiteTensor tensor, int* is_pinned_host) {
  return guard_result(is_pinned_host, [&] { return tensor_of(tensor)->is_pinned_host(); });
}

int LITE_is_memory_continue(LiteTensor tensor, int* is_contiguous) {
  return guard_result(is_contiguous, [&] { return tensor_of(tensor)->is_continue_memory(); });
}
