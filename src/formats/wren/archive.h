#pragma once

#include <bit>
#include <limits>
#include <optional>

#include "formats/wren/reflection.h"
#include "graph/operator.h"

namespace wrenlite::formats::wren {

/// An operator's attributes as a list of 64-bit words. One walk over the attributes serves both
/// directions: a writer takes each argument, and a reader sets it.
class Archive {
 public:
  virtual ~Archive() = default;

  virtual void word(int64_t& value) = 0;
  /// The number of items that follow.
  virtual void length(size_t& count) = 0;
  virtual void text(std::string& value) = 0;
  virtual void tensor(Tensor& value) = 0;
  virtual void subgraph(Subgraph& value) = 0;

  /// Returns how many of a struct's fields are stored: fewer, if the file is older than the others.
  size_t fields(size_t known);
  /// Enum values are stored by name, so their order in the source is free.
  void enumerator(size_t& value, std::string_view names);
  void dims(Dims& value);
};

/// `names` is what enumerator_names() gives.
std::string_view enumerator_name(size_t value, std::string_view names);
size_t enumerator_value(std::string_view name, std::string_view names);

/// Refuses something that only a later release can know.
[[noreturn]] void fail_as_newer(std::string_view kind, std::string_view name);

template <class T>
void transfer(Archive& archive, T& value);

inline void transfer(Archive& archive, Dims& value) { archive.dims(value); }
inline void transfer(Archive& archive, std::string& value) { archive.text(value); }
inline void transfer(Archive& archive, Tensor& value) { archive.tensor(value); }
inline void transfer(Archive& archive, Subgraph& value) { archive.subgraph(value); }

template <class T>
void transfer(Archive& archive, std::optional<T>& value) {
  bool is_set = value.has_value();
  transfer(archive, is_set);
  if (!is_set) return value.reset();
  T item = value.value_or(T{});
  transfer(archive, item);
  value = std::move(item);
}

template <class T>
void transfer(Archive& archive, std::vector<T>& values) {
  size_t count = values.size();
  archive.length(count);
  values.resize(count);
  for (size_t i = 0; i < count; ++i) {
    T item = values[i];  // std::vector<bool> has no references to its items
    transfer(archive, item);
    values[i] = std::move(item);
  }
}

template <class T>
void transfer_number(Archive& archive, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    auto bits = std::bit_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(value);
    transfer_number(archive, bits);
    value = std::bit_cast<T>(bits);
  } else {
    auto word = static_cast<int64_t>(value);
    archive.word(word);
    value = static_cast<T>(word);
    require(static_cast<int64_t>(value) == word, "the attribute {} is out of range", word);
  }
}

template <class Field>
void transfer_field(Archive& archive, Field& field, bool is_stored) {
  if (is_stored) return transfer(archive, field);
  // All other attributes have a default.
  require(!std::is_same_v<Field, Subgraph> && !std::is_same_v<Field, Tensor>,
          "an attribute is missing");
}

template <class T>
void transfer(Archive& archive, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    transfer_number(archive, value);
  } else if constexpr (std::is_enum_v<T>) {
    auto index = static_cast<size_t>(value);
    archive.enumerator(index, enumerator_names<T>());
    value = static_cast<T>(index);
  } else {
    static_assert(std::is_aggregate_v<T>, "an attribute of this type cannot be stored");
    visit_fields(value, [&](auto&... fields) {
      [[maybe_unused]] const size_t stored = archive.fields(sizeof...(fields));
      [[maybe_unused]] size_t index = 0;
      (transfer_field(archive, fields, index++ < stored), ...);
    });
  }
}

/// Both cover the operators of ops/operator_list.h.
void write_attributes(Archive& writer, const Operator& op);
Operator read_operator(Archive& reader, std::string_view name);

}  // namespace wrenlite::formats::wren
