#pragma once

#include "formats/import.h"

namespace wrenlite::formats::wren {

/// Whether the bytes begin as such a file does. They may still be damaged or cut short.
bool recognizes(Bytes bytes);
Graph import_model(Bytes bytes, const ImportOptions& options);

}  // namespace wrenlite::formats::wren
