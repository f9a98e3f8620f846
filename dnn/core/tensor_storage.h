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

/// The one owner of a tensor's memory: its elements, and each form that has been made of them. It
/// alone decides when weights are released, restored, reused and shared; "A weight's life" in
/// docs/architecture.md follows one through. Any thread may use it.
class TensorStorage {
 public:
  enum class Source : uint8_t { owned, borrowed, mapped_file };
  using LateRead = std::function<void(std::span<std::byte> elements)>;

  /// While it lives, the elements that this thread releases give their memory to the next packed
  /// form of the same size. Layers repeat, and a page fault costs more than packing the page.
  class Recycling {
   public:
    Recycling();
    ~Recycling();
    Recycling(const Recycling&) = delete;
    Recycling& operator=(const Recycling&) = delete;

   private:
    friend class TensorStorage;

    void give(Buffer buffer);
    Buffer take(int64_t bytes);

    Recycling* outer_;
    /// The oldest comes first.
    std::vector<Buffer> spares_;
  };

  /// Smaller constants are not worth sharing.
  static constexpr int64_t kLeastSharedBytes = 4096;

  explicit TensorStorage(Buffer elements);
  TensorStorage(SharedBytes elements, Source source);
  /// Elements that are read only when they are needed and cannot be unpacked from a form.
  TensorStorage(int64_t bytes, LateRead read);

  /// For weights that are converted while planning: returns a tensor with the same elements that
  /// another plan already uses, or else `made`, sealed. So plans and sessions hold one copy, and
  /// pack it once. A tensor that is small, or whose elements are held elsewhere too, is left alone.
  static Tensor share(Tensor made);

  /// The elements, restored if need be. The pointer may be kept, so release() then does nothing.
  void* pin();
  /// Shows the elements to `reader`, and leaves them released if they were.
  void read(FunctionRef<void(const void* elements)> reader);
  /// The bytes that may be written.
  int64_t capacity() const { return is_sealed_ ? 0 : buffer_.size(); }

  /// A form in memory that `make` chooses, such as a GPU's. It is never taken from a file.
  std::shared_ptr<const Buffer> derived(const std::string& key, FunctionRef<Buffer()> make);
  /// Packs once per key, unless add_packed() has supplied a form of that key and size.
  std::shared_ptr<const void> packed(const Packing& packing);
  /// `form` is aligned to kBufferAlignment.
  void add_packed(const std::string& key, SharedBytes form);
  void for_each_packed(FunctionRef<void(const std::string& key, const SharedBytes& form)> visit);

  /// The caller vouches that the elements are final, and that no pointer to them is held anywhere.
  /// This unpins them. Only the first call counts.
  void seal();
  /// Gives up the elements, unless they are pinned or could not be had again.
  void release();

 private:
  /// It has either `packed` or `derived`.
  struct Form {
    SharedBytes packed;
    Packing::Convert unpack;
    std::shared_ptr<const Buffer> derived;
  };

  void* elements();
  const Form* reversible_form() const;

  /// The elements if they are pinned, and else null. A new tensor's are, since it is being written.
  std::atomic<void*> pinned_;
  Source source_;
  bool is_sealed_ = false;
  int64_t bytes_;
  Buffer buffer_;
  std::shared_ptr<const void> borrowed_;
  LateRead late_read_;

  /// Recursive, because what derived() makes is made from the elements.
  std::recursive_mutex mutex_;
  std::map<std::string, Form> forms_;
};

}  // namespace wrenlite
