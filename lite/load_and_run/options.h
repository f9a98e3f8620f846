#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dnn/core/precision.h"
#include "lite/load_and_run/check/difference.h"
#include "lite/load_and_run/picture.h"
#include "lite/network.h"

namespace wrenlite::tool {

/// How to make the inputs that are not given.
struct SeedOptions {
  uint32_t seed = 0;
  /// Extents by the names of their axes.
  std::map<std::string, int64_t> dims;
  /// The text of --shape.
  std::string shapes;
};

/// The command line, checked. An empty path means that the file is not wanted.
struct Options {
  std::string model;
  lite::Config config;
  bool map_model = false;
  bool model_info = false;
  bool json = false;
  bool failed_checks_stop = true;

  std::string inputs;
  SeedOptions seeding;
  std::optional<int> batch_size;
  PictureOptions picture;
  std::string labels;
  std::optional<int> top;

  int iterations = 0;
  int warmups = 0;
  int copies = 1;
  int threads = 1;
  bool inplace = false;
  std::vector<int> cores;
  dnn::Precision precision = dnn::Precision::float32;
  bool measure_algorithms = false;
  std::string algorithm_cache;

  bool verify = false;
  std::string expect;
  Tolerance tolerance;
  std::string saved_outputs;

  bool layers = false;
  int max_layers = 0;
  std::string trace;
  std::string report;

  std::string text_dump;
  FILE* text_dump_stream = nullptr;
  std::string values_folder;
  std::string outputs_folder;
  std::string profile;
  std::string memory_folder;

  std::string saved_model;
  std::string prepack_for;
  std::string packed_model;
  std::string pack_info;
  std::string pack_cache;
  std::string pack_info_cipher;
  std::string pack_model_cipher;

  /// Whether the time of each step is wanted.
  bool profiles() const { return layers || !(profile + trace + report).empty(); }
  bool needs_plan() const { return profiles() || model_info || json; }
  /// Whether the model has to run even if no run is timed.
  bool needs_a_run() const { return needs_plan() || verify || !(expect + saved_outputs).empty(); }
};

/// Ends the process after --help, or if the command line cannot be parsed. Other faults are Errors.
Options parse_command_line(int argc, char** argv);

}  // namespace wrenlite::tool
