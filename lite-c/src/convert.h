// Between the structs of the C and C++ APIs. Strings in a C struct point into the C++ one.
#pragma once

#include <vector>

#include "lite-c/network_c.h"
#include "lite/network.h"

namespace wrenlite::c {

lite::Layout from_c(const LiteLayout& layout);
LiteLayout to_c(const lite::Layout& layout);

lite::Config from_c(const LiteConfig& config);
LiteConfig to_c(const lite::Config& config);

lite::NetworkIO from_c(const LiteNetworkIO& io);
LiteIO to_c(const lite::IO& io);

/// A LiteNetworkIO with its arrays.
class NetworkIoArrays {
 public:
  explicit NetworkIoArrays(const lite::NetworkIO& io);
  LiteNetworkIO view() {
    return {inputs_.data(), outputs_.data(), inputs_.size(), outputs_.size()};
  }

 private:
  std::vector<LiteIO> inputs_;
  std::vector<LiteIO> outputs_;
};

}  // namespace wrenlite::c
