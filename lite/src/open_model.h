#pragma once

#include <string>

#include "formats/import.h"
#include "lite/src/files.h"
#include "lite/src/settings.h"

namespace wrenlite {

// These unpack, decrypt and import a model. A packed model's info changes `settings`.

Graph open_model(Bytes bytes, formats::ImportOptions options, Settings& settings);
Graph open_model(const std::string& path, formats::FileAccess access, Settings& settings);

}  // namespace wrenlite
