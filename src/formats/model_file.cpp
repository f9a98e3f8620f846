#include "formats/model_file.h"

#include <algorithm>
#include <cstring>

#include "dnn/core/budget.h"
#include "dnn/core/error.h"
#include "dnn/core/platform.h"

namespace wrenlite::formats {
namespace {

constexpr size_t kPage = 4096;
// How much of a mapped file is in memory beside the copy that is being made of it.
constexpr size_t kCopiedAtOnce = size_t{2} << 20;

size_t pages_in(size_t bytes) { return (bytes + kPage - 1) / kPage; }

}  // namespace

ModelFile::ModelFile(const std::string& path, FileAccess access)
    : input_(std::make_shared<InputFile>(path)) {
  const size_t size = input_->size();
  if (access == FileAccess::map) {
    mapping_ = std::make_shared<const MappedFile>(*input_);
    bytes_ = mapping_->bytes();
  } else if (size > 0) {
    require_room_for(static_cast<int64_t>(pages_in(size)));
    is_fetched_ = std::vector<uint8_t>(pages_in(size));
    image_ = {static_cast<std::byte*>(platform::reserve_pages(size)), Unmap{size}};
    if (image_ == nullptr) fail_to_allocate(size);
    bytes_ = {image_.get(), size};
  }
}

void ModelFile::Unmap::operator()(std::byte* memory) const {
  platform::release_pages(memory, bytes);
}

std::optional<size_t> ModelFile::offset_of(Bytes part) const {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(bytes_.data());
  if (offset > bytes_.size() || part.size() > bytes_.size() - offset) return std::nullopt;
  return offset;
}

void ModelFile::fetch(Bytes part) {
  const std::optional<size_t> offset = offset_of(part);
  if (!image_ || !offset || part.empty()) return;
  const size_t end = pages_in(*offset + part.size());
  for (size_t page = *offset / kPage; page < end; ++page) {
    const size_t begin = page * kPage;
    while (page < end && is_fetched_[page] == 0) is_fetched_[page++] = 1;
    const size_t bytes = std::min(page * kPage, bytes_.size()) - begin;
    if (bytes == 0) continue;
    require_room_for(fetched_bytes_ += static_cast<int64_t>(bytes));
    input_->read(begin, {image_.get() + begin, bytes});
  }
}

void ModelFile::fetch_around(Bytes whole, std::vector<Bytes> holes) {
  std::sort(holes.begin(), holes.end(), [](Bytes a, Bytes b) { return a.data() < b.data(); });
  const std::byte* next = whole.data();
  for (const Bytes hole : holes) {
    if (hole.data() > next) fetch({next, hole.data()});
    next = std::max(next, hole.data() + hole.size());
  }
  fetch({next, whole.data() + whole.size()});
}

void ModelFile::copy(Bytes part, std::byte* to) {
  const std::optional<size_t> offset = offset_of(part);
  if (image_ && offset) {
    const auto first = is_fetched_.begin() + static_cast<ptrdiff_t>(*offset / kPage);
    const auto last = is_fetched_.begin() + static_cast<ptrdiff_t>(pages_in(*offset + part.size()));
    if (std::count(first, last, 0) > 0) return input_->read(*offset, {to, part.size()});
  }
  for (size_t at = 0; at < part.size(); at += kCopiedAtOnce) {
    const size_t bytes = std::min(part.size() - at, kCopiedAtOnce);
    std::memcpy(to + at, &part[at], bytes);
    if (mapping_ && offset) platform::drop_pages(&part[at], bytes);
  }
}

}  // namespace wrenlite::formats
