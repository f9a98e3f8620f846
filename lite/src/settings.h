#pragma once

#include <string>

#include "dnn/core/precision.h"
#include "dnn/cpu/algorithm_cache.h"
#include "lite/network.h"

namespace wrenlite {
namespace formats {
struct Description;
}

/// What is fixed when a model is loaded: the caller's wishes, and then a packed model's.
struct Settings {
  lite::Config config;
  lite::NetworkIO io;
  lite::ExtraConfig extra;
  size_t threads = 1;
  bool inplace = false;
  bool only_configured_outputs = false;
  int stream_id = 0;
  dnn::AlgorithmPolicy policy = dnn::AlgorithmPolicy::estimate;
  dnn::Precision precision = dnn::Precision::float32;
  std::shared_ptr<lite::Allocator> allocator;
  std::string extra_info;
  /// Set by the load, from the file.
  std::shared_ptr<const formats::Description> description;

  bool on_gpu() const { return config.device_type == LITE_CUDA; }
  bool optimize() const { return config.options.graph_opt_level > 0; }
};

}  // namespace wrenlite
