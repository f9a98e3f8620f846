#include "lite/load_and_run/text.h"

#include <algorithm>
#include <span>

#include "dnn/core/format.h"

namespace wrenlite::tool {
namespace {

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

size_t width_of(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

/// Divides by 1000 for each of the `units` but the last.
std::string scaled(double amount, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= 1000;
  const int decimals = unit == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", amount, decimals, units[unit]);
}

}  // namespace

std::string printable(std::string_view name) {
  std::string text;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<uint8_t>(name[i]);
    // The second block of control characters is c2 80 to c2 9f in UTF-8.
    const bool leads_control = byte == 0xc2 && i + 1 < name.size() && (name[i + 1] & 0xe0) == 0x80;
    if (leads_control) ++i;
    if (byte < ' ' || byte == 0x7f || leads_control) {
      text += fmt::format("\\x{:02x}", static_cast<uint8_t>(name[i]));
    } else {
      text += name[i];
    }
  }
  return text;
}

std::string abridged(std::string_view name, size_t width) {
  std::string text = printable(name);
  if (width_of(text) <= width) return text;
  // Exporters put what tells their nodes apart at the end.
  size_t head = width / 4;
  size_t tail = text.size() - (width - head - 3);
  while (head > 0 && continues_character(text[head])) --head;
  while (continues_character(text[tail])) ++tail;
  return text.replace(head, tail - head, "...");
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string with_prefix(double amount, std::string_view unit) {
  constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T"};
  std::string text = scaled(amount, kPrefixes).append(unit);
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::string duration(double seconds) {
  constexpr std::string_view kUnits[] = {"ns", "us", "ms", "s"};
  return scaled(seconds * 1e9, kUnits);
}

void Table::print() const {
  std::vector<size_t> widths(alignment_.size());
  for (const std::vector<std::string>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line.append("  ").append(alignment_[i] == '<' ? row[i] + padding : padding + row[i]);
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

}  // namespace wrenlite::tool
