#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "dnn/core/tensor.h"

namespace wrenlite {

/// Read-only memory, and a share in whatever owns it.
struct SharedBytes {
  std::shared_ptr<const void> data;
  int64_t size = 0;

  static SharedBytes of(const TensorView& view, std::shared_ptr<const void> owner) {
    return {{std::move(owner), view.data}, view.type.bytes()};
  }
};

/// One way to rearrange a constant for a kernel.
struct Packing {
  using Convert = std::function<void(const void* from, void* to)>;

  /// Tells apart all the ways in which one tensor can be packed.
  std::string key;
  int64_t bytes = 0;
  /// Writes every byte. The result may come from a file instead, so kernels must be safe with any
  /// bits in it: it can hold numbers, but no sizes, offsets or pointers.
  FunctionRef<void(const void* from, void* to)> pack;
  /// The exact inverse, if there is one. It is kept, so it must not hold the tensor.
  Convert unpack;
};

/// The elements of a tensor, and the forms that kernels have made of them. Any thread may use it.
///
/// Weights need not be held twice. Once a constant is sealed, release() gives up its elements if
/// they can be had again, from the mapped file or by unpacking. data() brings them back for good.
class TensorStorage {
 public:
  enum class Source : uint8_t { owned, borrowed, mapped_file };
  using LateRead = std::function<void(std::span<std::byte> elements)>;

  explicit TensorStorage(Buffer elements);
  TensorStorage(SharedBytes elements, Source source);
  /// Elements that are not in memory until they are needed, and cannot be unpacked from a form.
  TensorStorage(int64_t bytes, LateRead read);

  void* data();
  /// The bytes that may be written.
  int64_t capacity() const { return is_sealed_ ? 0 : buffer_.size(); }
  /// Shows the elements to `reader`, without keeping them in memory for good as data() does.
  void read(FunctionRef<void(const void* elements)> reader);

  std::shared_ptr<const Buffer> derived(const std::string& key, FunctionRef<Buffer()> make);

  /// Packs once per key, unless add_packed() has supplied a form of that key and size.
  std::shared_ptr<const void> packed(const Packing& packing);
  /// `form` is aligned to kBufferAlignment.
  void add_packed(const std::string& key, SharedBytes form);
  void for_each_packed(FunctionRef<void(const std::string& key, const SharedBytes& form)> visit);

  /// The caller vouches that the elements are final, and that no pointer to them is held anywhere.
  /// Only the first call counts.
  void seal();
  /// Does nothing unless the storage is sealed, and data() has not been called since.
  void release();

 private:
  struct Form {
    SharedBytes bytes;
    Packing::Convert unpack;
  };

  void* elements();

  /// Null from seal() until data() is called.
  std::atomic<void*> in_use_;
  Source source_;
  bool is_sealed_ = false;
  int64_t bytes_;
  Buffer buffer_;
  std::shared_ptr<const void> borrowed_;
  LateRead late_read_;

  /// Recursive, because what derived() makes is made from data().
  std::recursive_mutex mutex_;
  std::map<std::string, std::shared_ptr<const Buffer>> derived_;
  std::map<std::string, Form> packed_;
};

}  // namespace wrenlite
