#pragma once

#include <string>

#include "graph/graph.h"
#include "lite/src/files.h"
#include "lite/src/settings.h"

namespace wrenlite {

/// Unpacks, decrypts and imports a model. A packed model's info changes `settings`.
Graph open_model(Bytes bytes, Settings& settings);
Graph open_model(const std::string& path, Settings& settings);

}  // namespace wrenlite
