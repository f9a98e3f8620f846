// Text for people at a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wrenlite::tool {

/// A name from a model, with the characters that would steer a terminal written as \xNN.
std::string printable(std::string_view name);
/// As printable(), with "..." in place of the middle of a name that is wider than `width`.
std::string abridged(std::string_view name, size_t width);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// "1 node", "2 nodes".
std::string counted(int64_t count, std::string_view noun);
/// Three digits and a decimal prefix, such as "25.6 MB" for the unit "B".
std::string with_prefix(double amount, std::string_view unit);
/// Three digits, from "850 ns" to "12.3 s".
std::string duration(double seconds);

/// Columns that are as wide as their cells.
class Table {
 public:
  /// `alignment` has a '<' or a '>' for each column.
  explicit Table(std::string_view alignment) : alignment_(alignment) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace wrenlite::tool
