// The JSON info of packed models, which the parser "LITE_default" reads.
#pragma once

#include "lite/global.h"
#include "lite/src/files.h"

namespace wrenlite {

/// A lite::ParseInfoFunc. It throws, rather than return false, so as to name the cause.
bool parse_default_info(const void* info, size_t size, const std::string& model_name,
                        lite::Config& config, lite::NetworkIO& io,
                        std::unordered_map<std::string, lite::LiteAny>& more,
                        std::string& extra_info);

/// The model's name. An Error if parse_default_info() would refuse the info under any name.
std::string name_in_default_info(Bytes info);

}  // namespace wrenlite
