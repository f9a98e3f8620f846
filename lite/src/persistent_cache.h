// The measured choices of algorithms, in the format of MegEngine's cache files: a u32 count of
// categories, each a name and a count of keys and values. Ours are the category "wrenlite".
#pragma once

#include <string>

#include "lite/src/files.h"

namespace wrenlite {

/// Adds the file's choices to those of the process. A damaged file has none.
void recall_choices(Bytes file);

/// A cache file with the choices of the process.
std::string choices_as_file();

}  // namespace wrenlite
