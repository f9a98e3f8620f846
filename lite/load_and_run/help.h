#pragma once

#include <cstdio>

namespace wrenlite::tool {

/// The flags that most people need or, if `in_full`, all that have an effect.
void print_help(FILE* stream, bool in_full);

/// An Error, which suggests the nearest name, if an argument looks like a flag but is none.
void check_flag_names(int argc, char** argv);

}  // namespace wrenlite::tool
