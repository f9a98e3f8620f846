#pragma once

#include <variant>

#include "formats/wren/archive.h"

namespace wrenlite::test {

/// Holds attributes as a file would, without one. It writes until it is rewound, and then reads.
class Tape final : public formats::wren::Archive {
 public:
  void rewind() { next_ = 0; }

  /// A size_t is a length, and an int64_t any other number.
  std::vector<std::variant<int64_t, size_t, std::string, Tensor, Subgraph>> items;

 private:
  template <class T>
  void transfer_item(T& value) {
    if (next_) {
      // A changed flag or length makes a reader expect other items, as in a damaged file.
      require(*next_ < items.size() && std::holds_alternative<T>(items[*next_]),
              "an attribute is missing");
      value = std::get<T>(items[(*next_)++]);
    } else {
      items.emplace_back(value);
    }
  }

  void word(int64_t& value) override { transfer_item(value); }
  void length(size_t& count) override { transfer_item(count); }
  void text(std::string& value) override { transfer_item(value); }
  void tensor(Tensor& value) override { transfer_item(value); }
  void subgraph(Subgraph& value) override { transfer_item(value); }

  std::optional<size_t> next_;
};

}  // namespace wrenlite::test
