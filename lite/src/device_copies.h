#pragma once

#include "dnn/device/device.h"

/// Work on the caller's tensors in a device's memory, at any alignment. It is done on return.
namespace wrenlite {

void zero_on_device(dnn::Device& device, const Layout& layout, std::byte* target);
/// The two have the same type, and may overlap.
void copy_on_device(dnn::Device& device, const Layout& to, std::byte* target, const Layout& from,
                    const std::byte* source);

}  // namespace wrenlite
