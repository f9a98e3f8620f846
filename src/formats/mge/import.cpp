#include "formats/mge/import.h"

namespace wrenlite::formats::mge {

bool recognizes(Bytes) { return false; }

Graph import_model(Bytes, const ImportOptions&) { fail("this format cannot be read yet"); }

}  // namespace wrenlite::formats::mge
