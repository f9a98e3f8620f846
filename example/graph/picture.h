#pragma once

#include "dnn/core/tensor.h"

/// A PNG file as float32 {1, 1, height, width}, in shades of grey from 0 to 1.
wrenlite::Tensor read_grey_picture(const char* path);
