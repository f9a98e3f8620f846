#include "quantize/pattern.h"

#include <cwctype>
#include <optional>
#include <string>

namespace wrenlite::quantize {
namespace {

/// Removes one byte from the pattern, with the backslash that quotes it.
unsigned char take_literal(std::string_view& pattern) {
  if (pattern[0] == '\\' && pattern.size() > 1) pattern.remove_prefix(1);
  const char literal = pattern[0];
  pattern.remove_prefix(1);
  return literal;
}

/// Removes a set from the pattern, and says whether the byte is in it. Nothing if it has no end.
std::optional<bool> take_set(std::string_view& pattern, unsigned char byte) {
  std::string_view rest = pattern.substr(1);
  const bool is_negated = rest.starts_with('!') || rest.starts_with('^');
  rest.remove_prefix(is_negated);
  bool is_member = false;
  for (bool is_first = true; !rest.empty() && (is_first || rest[0] != ']'); is_first = false) {
    if (const size_t end = rest.find(":]", 2); rest.starts_with("[:") && end != rest.npos) {
      const std::string name(rest.substr(2, end - 2));
      is_member |= byte < 0x80 && std::iswctype(byte, std::wctype(name.c_str())) != 0;
      rest.remove_prefix(end + 2);
      continue;
    }
    const unsigned char low = take_literal(rest);
    const bool is_range = rest.size() > 1 && rest[0] == '-' && rest[1] != ']';
    rest.remove_prefix(is_range);
    const unsigned char high = is_range ? take_literal(rest) : low;
    is_member |= low <= byte && byte <= high;
  }
  if (rest.empty()) return std::nullopt;
  pattern = rest.substr(1);
  return is_member != is_negated;
}

/// Removes an item other than `*` from the pattern, and says whether it matches the byte.
bool take_item(std::string_view& pattern, unsigned char byte) {
  if (pattern[0] == '[') {
    if (const std::optional<bool> is_member = take_set(pattern, byte)) return *is_member;
  }
  const bool is_any = pattern[0] == '?';
  return take_literal(pattern) == byte || is_any;
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view name) {
  // After a mismatch, only the latest star needs to take one more byte.
  std::optional<std::string_view> after_star;
  size_t star_end = 0;
  for (size_t at = 0; at < name.size();) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      star_end = at;
    } else if (!pattern.empty() && take_item(pattern, name[at])) {
      ++at;
    } else if (after_star) {
      pattern = *after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == pattern.npos;
}

}  // namespace wrenlite::quantize
