#pragma once

#include "lite/load_and_run/quantize/samples.h"
#include "runtime/session.h"

namespace wrenlite::tool {

/// Times both on the first sample, in turns, and prints the fastest run of each.
void print_speed_up(Session& original, Session& quantized, const Samples& samples);

/// Runs both on all samples, and prints a line for each output.
void print_output_errors(Session& original, Session& quantized, const Samples& samples);

}  // namespace wrenlite::tool
