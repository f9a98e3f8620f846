#include "formats/wren/archive.h"

namespace wrenlite::formats::wren {
namespace {

std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(name.size() + 1);
  return name;
}

}  // namespace

void fail_as_newer(std::string_view kind, std::string_view name) {
  fail_unsupported("the {} '{}' is unknown: the file needs a newer version of Wrenlite", kind,
                   name);
}

std::string_view enumerator_name(size_t value, std::string_view names) {
  for (size_t i = 0; !names.empty(); ++i) {
    const std::string_view name = take_name(names);
    if (i == value) return name;
  }
  fail("the attribute {} is no value of its enum", value);
}

size_t enumerator_value(std::string_view name, std::string_view names) {
  for (size_t i = 0; !names.empty(); ++i) {
    if (take_name(names) == name) return i;
  }
  fail_as_newer("value", name);
}

size_t Archive::fields(size_t known) {
  size_t stored = known;
  length(stored);
  if (stored > known) fail_as_newer("attribute", std::to_string(known));
  return stored;
}

void Archive::enumerator(size_t& value, std::string_view names) {
  std::string name(enumerator_name(value, names));
  text(name);
  value = enumerator_value(name, names);
}

void Archive::dims(Dims& value) {
  std::vector<int64_t> entries(value.begin(), value.end());
  transfer(*this, entries);
  value = Dims(entries);
}

}  // namespace wrenlite::formats::wren
