#include "formats/flat_skim.h"

#include <cstring>

#include "dnn/core/budget.h"

namespace wrenlite::formats {
namespace {

/// Positions count from the start of the buffer, and 0 stands for something absent.
class Skimmer {
 public:
  Skimmer(ModelFile& file, Bytes buffer, uint16_t field)
      : file_(file), buffer_(buffer), field_(field), visits_left_(std::ssize(buffer) / kOffset) {}

  std::vector<Bytes> find(std::span<const FlatLink> links) && {
    visit(follow(0), links);
    return std::move(found_);
  }

 private:
  static constexpr int64_t kOffset = sizeof(uint32_t);

  template <class T>
  int64_t read(int64_t at) {
    T value = 0;
    if (at < 0 || at > std::ssize(buffer_) - int64_t{sizeof value}) return 0;
    file_.fetch(buffer_.subspan(at, sizeof value));
    std::memcpy(&value, &buffer_[at], sizeof value);
    return value;
  }

  int64_t follow(int64_t at) {
    const int64_t distance = read<uint32_t>(at);
    return distance == 0 ? 0 : at + distance;
  }

  int64_t follow_field(int64_t table, uint16_t field) {
    const int64_t vtable = table - read<int32_t>(table);
    const int64_t offset = field < read<uint16_t>(vtable) ? read<uint16_t>(vtable + field) : 0;
    return offset == 0 ? 0 : follow(table + offset);
  }

  void visit(int64_t table, std::span<const FlatLink> links) {
    checkpoint();
    const int64_t target = follow_field(table, links.empty() ? field_ : links[0].field);
    if (table == 0 || target == 0) return;
    const int64_t count = read<uint32_t>(target);
    if (links.empty()) {
      if (target + kOffset + count <= std::ssize(buffer_))
        found_.push_back(buffer_.subspan(target + kOffset, count));
    } else if (!links[0].is_list) {
      visit(target, links.subspan(1));
    } else {
      for (int64_t i = 1; i <= count && visits_left_-- > 0; ++i)
        visit(follow(target + i * kOffset), links.subspan(1));
    }
  }

  ModelFile& file_;
  Bytes buffer_;
  uint16_t field_;
  /// Tables can share their lists, so a small file could otherwise take very long.
  int64_t visits_left_;
  std::vector<Bytes> found_;
};

}  // namespace

std::vector<Bytes> find_byte_vectors(ModelFile& file, Bytes buffer, std::span<const FlatLink> links,
                                     uint16_t field) {
  return Skimmer(file, buffer, field).find(links);
}

}  // namespace wrenlite::formats
