#include "lite/src/open_model.h"

#include "lite/src/files.h"

namespace wrenlite {

Graph open_model(formats::Bytes bytes, Settings& settings) {
  return formats::import_model(bytes, {.compressed_weights = settings.config.has_compression});
}

Graph open_model(const std::string& path, Settings& settings) {
  const std::vector<uint8_t> bytes = read_file(path);
  return with_context([&] { return fmt::format("cannot load '{}'", path); },
                      [&] {
                        return formats::import_model(
                            std::as_bytes(std::span(bytes)),
                            {.path = path, .compressed_weights = settings.config.has_compression});
                      });
}

}  // namespace wrenlite
