#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <utility>

/// Finds the fields of a plain struct and the names of an enum, so that neither is declared twice.
namespace wrenlite::formats::wren {

namespace detail {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr size_t count_fields() {
  if constexpr (requires { Struct{Fields()..., AnyField()}; }) {
    return count_fields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// Compilers spell this function's signature in many ways, but its last word is always the value:
/// the enumerator as the source spells it, or a number if there is none.
template <auto Value>
constexpr auto enumerator_name() {
  constexpr std::string_view kWord =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
  std::string_view text = __PRETTY_FUNCTION__;
  text = text.substr(0, text.find_last_of(kWord) + 1);
  text.remove_prefix(text.find_last_not_of(kWord) + 1);
  return text[0] <= '9' ? std::string_view() : text;
}

template <class Enum, size_t... Known>
constexpr auto enumerator_names() {
  if constexpr (!enumerator_name<static_cast<Enum>(sizeof...(Known))>().empty()) {
    return enumerator_names<Enum, Known..., sizeof...(Known)>();
  } else {
    std::array<char, (... + (enumerator_name<static_cast<Enum>(Known)>().size() + 1))> list{};
    size_t end = 0;
    for (const std::string_view name : {enumerator_name<static_cast<Enum>(Known)>()...}) {
      for (const char letter : name) list[end++] = letter;
      list[end++] = ' ';
    }
    return list;
  }
}

template <class Enum>
inline constexpr auto kEnumeratorNames = enumerator_names<Enum>();

}  // namespace detail

/// The names of the values 0, 1 and so on, each followed by a space.
template <class Enum>
constexpr std::string_view enumerator_names() {
  return {detail::kEnumeratorNames<Enum>.data(), detail::kEnumeratorNames<Enum>.size()};
}

// These names are stored in files, so a compiler that would give others must not build the library.
namespace detail {
struct Probe {
  enum class Byte : unsigned char { x, float8_e4m3, Upper };
  enum class Signed : int { first, second };
};
}  // namespace detail
static_assert(enumerator_names<detail::Probe::Byte>() == "x float8_e4m3 Upper " &&
              enumerator_names<detail::Probe::Signed>() == "first second ");

/// Calls `visit` with all the fields as its arguments.
template <class Struct, class Visit>
void visit_fields(Struct& object, const Visit& visit) {
  constexpr size_t kCount = detail::count_fields<Struct>();
  static_assert(kCount <= 16, "group some of the fields in a struct of their own");
  if constexpr (kCount == 0) visit();
#define WRENLITE_FIELDS(count, ...)  \
  if constexpr (kCount == (count)) { \
    auto& [__VA_ARGS__] = object;    \
    visit(__VA_ARGS__);              \
  }
  WRENLITE_FIELDS(1, a)
  WRENLITE_FIELDS(2, a, b)
  WRENLITE_FIELDS(3, a, b, c)
  WRENLITE_FIELDS(4, a, b, c, d)
  WRENLITE_FIELDS(5, a, b, c, d, e)
  WRENLITE_FIELDS(6, a, b, c, d, e, f)
  WRENLITE_FIELDS(7, a, b, c, d, e, f, g)
  WRENLITE_FIELDS(8, a, b, c, d, e, f, g, h)
  WRENLITE_FIELDS(9, a, b, c, d, e, f, g, h, i)
  WRENLITE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  WRENLITE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  WRENLITE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WRENLITE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  WRENLITE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  WRENLITE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  WRENLITE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef WRENLITE_FIELDS
}

}  // namespace wrenlite::formats::wren
