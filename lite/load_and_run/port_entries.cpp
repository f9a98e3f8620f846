#include "lite/load_and_run/port_entries.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "lite/load_and_run/text.h"

namespace wrenlite::tool {
namespace {

/// Names and paths can both hold colons, so the longest name of the graph's that fits wins.
Entry split_entry(const std::string& text, const PortList& list) {
  size_t colon = 0;
  for (const Port& port : list.ports) {
    if (text.starts_with(port.name + ':')) colon = std::max(colon, port.name.size());
  }
  if (colon == 0) colon = is_file(text) ? std::string::npos : text.find(':');
  if (colon == std::string::npos) return {std::nullopt, text};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

}  // namespace

const Port& PortList::find(const std::optional<std::string>& name) const {
  if (!name && ports.size() == 1) return ports[0];
  std::vector<std::string> names;
  for (const Port& port : ports) {
    if (port.name == name.value_or("data")) return port;
    names.push_back(fmt::format("'{}'", printable(port.name)));
  }
  if (name) fail("the model has no {} named '{}' ({}s: {})", role, *name, role, joined(names));
  fail("say which {} this is for, as NAME:VALUE ({}s: {})", role, role, joined(names));
}

void for_each_entry(std::string_view flag, const std::string& text, const PortList& list,
                    FunctionRef<void(const Entry&)> visit) {
  const bool is_one_path = is_file(split_entry(text, list).value);
  std::istringstream entries(text);
  for (std::string entry; std::getline(entries, entry, is_one_path ? '\0' : ';');) {
    with_context([&] { return fmt::format("--{} '{}'", flag, entry); },
                 [&] { visit(split_entry(entry, list)); });
  }
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace wrenlite::tool
