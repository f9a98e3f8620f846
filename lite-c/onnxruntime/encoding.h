// The engine takes and gives only tensors of numbers. Strings are positions among a port's labels,
// ZipMap's maps are the rows of a matrix, and a sequence of tensors is two ports: its elements, and
// NAME:shapes.
#pragma once

#include <span>

#include "lite-c/onnxruntime/objects.h"

namespace wrenlite::ort {

/// Makes the port one of strings, or a sequence of maps.
void set_labels(Port& port, WrenliteLabelUse use, std::span<const WrenliteLabel> labels);
/// Makes the port a sequence of its tensors.
void set_sequence(Port& port);

/// Unless the port is plain: from what the caller gives to the engine's arrays, and back.
std::vector<SharedContent> encode(const Port& input, const Content& value);
SharedContent decode(const Port& output, std::span<const SharedContent> arrays);

}  // namespace wrenlite::ort
