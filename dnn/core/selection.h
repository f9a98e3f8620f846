#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "dnn/core/dtype.h"

/// What a build for particular models keeps (docs/embedding.md). Code that nothing selected refers
/// to is dropped by the linker.
///
/// Only source files may include this header. They alone are compiled again for such a build, with
/// WRENLITE_SELECTION as a list of words like " format:wren operator:Conv type:int8 isa:neon ".
/// Everything here is static, so that they can be linked with objects of the full build.
namespace wrenlite {

[[noreturn]] void fail_as_left_out(std::string_view kind, std::string_view name);

static constexpr bool is_selected([[maybe_unused]] std::string_view kind,
                                  [[maybe_unused]] std::string_view name) {
#ifdef WRENLITE_SELECTION
  for (std::string_view rest = WRENLITE_SELECTION; rest.size() > 1;) {
    const std::string_view word = rest.substr(1, rest.find(' ', 1) - 1);
    const size_t colon = word.find(':');
    if (word.substr(0, colon) == kind && word.substr(colon + 1) == name) return true;
    rest.remove_prefix(word.size() + 1);
  }
  return false;
#else
  return true;
#endif
}

/// A string literal as a template argument.
template <size_t Size>
struct Literal {
  constexpr Literal(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size]{};
};

/// An Error in a build that leaves this out. The compiler then drops the code that follows.
template <Literal Kind, Literal Name>
[[gnu::always_inline]] static inline void require_selected() {
  if constexpr (!is_selected(Kind.text, Name.text)) fail_as_left_out(Kind.text, Name.text);
}

/// As require_selected(), for code that several operators need. A selection lists a composite
/// operator and not what it expands into, so `Names` must include the composite ones.
template <Literal... Names>
[[gnu::always_inline]] static inline void require_any_operator() {
  constexpr bool kIsNeeded = (is_selected("operator", Names.text) || ...);
  if constexpr (!kIsNeeded) fail_as_left_out("operator", "");
}

/// An importer's table, in which the rules that are left out fail.
template <Literal Format, const auto& Rules>
static auto selected_rules() {
  static constexpr auto kSelected = [] {
    auto rules = std::to_array(Rules);
    for (auto& rule : rules) {
      if (is_selected(Format.text, rule.name)) continue;
      rule.lower = [](auto&) { fail_as_left_out("operator", ""); };
    }
    return rules;
  }();
  return std::span(kSelected);
}

/// The other types are in every build, because operators compute in them whatever they are given.
static constexpr bool is_selected(DType dtype) {
  switch (dtype) {
    case DType::f16: return is_selected("type", "float16");
    case DType::bf16: return is_selected("type", "bfloat16");
    case DType::i8: return is_selected("type", "int8");
    case DType::i16: return is_selected("type", "int16");
    case DType::u16: return is_selected("type", "uint16");
    case DType::u32: return is_selected("type", "uint32");
    case DType::u64: return is_selected("type", "uint64");
    default: return true;
  }
}

/// As visit_dtype(), for kernels that are compiled once per type.
template <class Visitor>
static auto visit_selected_dtype(DType dtype, const Visitor& visitor) {
  return visit_dtype(dtype, [&]<class T>() -> decltype(visitor.template operator()<float>()) {
    if constexpr (is_selected(dtype_of<T>)) {
      return visitor.template operator()<T>();
    } else {
      fail_as_left_out("type", describe(dtype));
    }
  });
}

}  // namespace wrenlite
