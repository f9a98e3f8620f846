#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dnn/core/precision.h"
#include "lite/load_and_run/picture.h"
#include "lite/network.h"

namespace wrenlite::tool {

/// The command line, checked. An empty path means that the file is not wanted.
struct Options {
  std::string model;
  lite::Config config;
  bool model_info = false;
  bool failed_checks_stop = true;

  std::string inputs;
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
};

/// Ends the process after --help, or if the command line cannot be parsed. Other faults are Errors.
Options parse_command_line(int argc, char** argv);

}  // namespace wrenlite::tool
