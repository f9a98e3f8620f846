#pragma once

#include "lite/src/loaded_model.h"

namespace wrenlite::tool {

/// Prints the inputs and outputs, how often each operator occurs, and the size of the constants.
void print_model_info(LoadedModel& model);

}  // namespace wrenlite::tool
