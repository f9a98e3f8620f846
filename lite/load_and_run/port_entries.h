// The values of flags such as --input: NAME:VALUE;NAME:VALUE.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "graph/graph.h"

namespace wrenlite::tool {

/// The inputs or the outputs of a graph.
struct PortList {
  /// "input" or "output", for messages.
  std::string_view role;
  std::span<const Port> ports;

  /// Without a name: the only port, or else the one called "data". An Error lists the choices.
  const Port& find(const std::optional<std::string>& name) const;
};

struct Entry {
  std::optional<std::string> name;
  std::string value;
};

/// Errors from `visit` gain the flag and the entry.
void for_each_entry(std::string_view flag, const std::string& text, const PortList& list,
                    FunctionRef<void(const Entry&)> visit);

bool is_file(const std::string& path);

}  // namespace wrenlite::tool
