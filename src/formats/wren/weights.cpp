#include "formats/wren/weights.h"

#include <algorithm>

#include "dnn/core/arithmetic.h"
#include "dnn/core/budget.h"
#include "dnn/core/tensor_storage.h"
#include "formats/checksum.h"

namespace wrenlite::formats::wren {
namespace {

using Source = TensorStorage::Source;

/// Hands out the parts of the weights in the file's order, and sums those that it copies or skips.
class Cursor {
 public:
  Cursor(Bytes file, const Header& header, const ImportOptions& options)
      : file_(file), start_(header.weights_start()), end_(start_), options_(options) {}

  Bytes next(uint64_t offset, uint64_t bytes) {
    const uint64_t size = file_.size() - start_;
    require_sound(offset <= size && start_ + offset >= end_ && offset % kAlignment == 0 &&
                      bytes <= size - offset,
                  "a tensor is out of place");
    end_ = start_ + offset + bytes;
    return file_.subspan(start_ + offset, bytes);
  }

  uint64_t offset_of(Bytes part) const { return part.data() - file_.data(); }

  /// Copies the part to `to`, if that is not null, and returns its checksum.
  uint64_t read(Bytes part, std::byte* to) {
    sum_ += sum_of(file_.subspan(summed_, offset_of(part) - summed_), nullptr);  // the padding
    const uint64_t own = sum_of(part, to);
    sum_ += own;
    summed_ = offset_of(part) + part.size();
    return own;
  }

  /// The checksum of all the weights.
  uint64_t finish() {
    read(file_.last(0), nullptr);
    return sum_;
  }

 private:
  uint64_t sum_of(Bytes part, std::byte* to) {
    uint64_t sum = 0;
    for (size_t at = 0; at < part.size(); at += kChecksumBlock) {
      checkpoint();
      const Bytes block = part.subspan(at, std::min(part.size() - at, kChecksumBlock));
      if (to == nullptr && scratch_.size() < std::ssize(block))
        scratch_ = Buffer(std::ssize(block));
      std::byte* const copy = to != nullptr ? to + at : scratch_.data();
      options_.copy(block, copy);
      sum += checksum({copy, block.size()}, offset_of(block));
    }
    return sum;
  }

  Bytes file_;
  uint64_t start_;
  uint64_t end_;
  uint64_t summed_ = start_;
  uint64_t sum_ = 0;
  Buffer scratch_;
  const ImportOptions& options_;
};

bool is_aligned(const std::byte* data, int64_t alignment) {
  return reinterpret_cast<uintptr_t>(data) % alignment == 0;
}

std::vector<Tensor> use_in_place(Cursor cursor, std::span<const StoredTensor> stored,
                                 std::span<const StoredForm> forms, const ImportOptions& options) {
  const auto share = [&](Bytes part) {
    return SharedBytes{{options.owner, part.data()}, std::ssize(part)};
  };
  const Source source = options.file != nullptr ? Source::mapped_file : Source::borrowed;
  std::vector<Tensor> tensors;
  for (const auto& [type, offset] : stored) {
    tensors.emplace_back(
        type, std::make_shared<TensorStorage>(share(cursor.next(offset, type.bytes())), source));
  }
  for (const StoredForm& form : forms) {
    const Bytes part = cursor.next(form.offset, form.bytes);
    if (is_aligned(part.data(), kBufferAlignment))
      tensors[form.tensor].storage()->add_packed(form.key, share(part));
  }
  return tensors;
}

/// Reads a tensor that the load has only summed. It must still have that sum.
struct LateRead {
  std::shared_ptr<InputFile> file;
  uint64_t offset_in_file;
  uint64_t offset_in_model;
  uint64_t sum;

  void operator()(std::span<std::byte> to) const {
    file->read(offset_in_file, to);
    require(checksum(to, offset_in_model) == sum,
            "'{}' has changed since it was loaded, and weights that were left in it are needed "
            "now: load it again",
            file->path());
  }
};

std::vector<Tensor> copy_out(Bytes file, const Header& header, std::span<const StoredTensor> stored,
                             std::span<const StoredForm> forms, const ImportOptions& options) {
  // A form replaces its tensor in memory, which takes a file to read that tensor from later.
  const std::optional<size_t> place = options.file ? options.file->offset_of(file) : std::nullopt;
  const auto is_wanted = [&](const StoredForm& form) {
    return place && options.wants_packed != nullptr && options.wants_packed(form.key) &&
           stored[form.tensor].type.dtype != DType::boolean;
  };
  std::vector<uint8_t> is_replaced(stored.size());
  int64_t form_bytes = 0;
  for (Cursor places(file, header, options); const StoredForm& form : forms) {
    const Bytes part = places.next(form.offset, form.bytes);
    if (!is_wanted(form)) continue;
    is_replaced[form.tensor] = 1;
    form_bytes += round_up(std::ssize(part), kBufferAlignment);
  }

  Cursor cursor(file, header, options);
  std::vector<Tensor> tensors;
  for (const auto& [type, offset] : stored) {
    const Bytes part = cursor.next(offset, type.bytes());
    if (place && is_replaced[tensors.size()] != 0) {
      const uint64_t at = cursor.offset_of(part);
      const LateRead late{options.file->input(), *place + at, at, cursor.read(part, nullptr)};
      tensors.emplace_back(type, std::make_shared<TensorStorage>(type.bytes(), late));
    } else {
      cursor.read(part, static_cast<std::byte*>(tensors.emplace_back(type).data()));
    }
  }

  // One block, so that it gets huge pages.
  const auto block = std::make_shared<const Buffer>(form_bytes);
  for (std::byte* next = block->data(); const StoredForm& form : forms) {
    const Bytes part = cursor.next(form.offset, form.bytes);
    if (is_wanted(form)) {
      cursor.read(part, next);
      tensors[form.tensor].storage()->add_packed(form.key, {{block, next}, std::ssize(part)});
      next += round_up(std::ssize(part), kBufferAlignment);
    } else if (header.has_checksums()) {
      cursor.read(part, nullptr);
    }
  }
  require_sound(!header.has_checksums() || cursor.finish() == header.weights_checksum,
                "its weights do not match their checksum");
  return tensors;
}

}  // namespace

void require_sound(bool condition, std::string_view fault) {
  require(condition, "the .wren file is damaged: {}", fault);
}

std::vector<Tensor> read_weights(Bytes file, const Header& header,
                                 std::span<const StoredTensor> tensors,
                                 std::span<const StoredForm> forms, const ImportOptions& options) {
  std::vector<Tensor> made = options.owner && is_aligned(file.data(), sizeof(int64_t))
                                 ? use_in_place({file, header, options}, tensors, forms, options)
                                 : copy_out(file, header, tensors, forms, options);
  for (const Tensor& tensor : made) {
    if (tensor.dtype() != DType::boolean) continue;
    const auto* first = static_cast<const uint8_t*>(tensor.data());
    require_sound(std::all_of(first, first + tensor.size(), [](uint8_t b) { return b <= 1; }),
                  "a bool is neither 0 nor 1");
  }
  return made;
}

}  // namespace wrenlite::formats::wren
