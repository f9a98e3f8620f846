#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wrenlite {

std::vector<uint8_t> read_file(const std::string& path);

}  // namespace wrenlite
