#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/import.h"

/// Files that start with "mgbtest0": a model, and inputs to run it on. Unless it was dumped with
/// no_assert, the model has an input "y:expect" for each output y, and a run fails if y is not
/// close to it.
namespace wrenlite::formats::mge {

struct TestFile {
  /// A plain .mge model, inside the bytes of the file.
  Bytes model;
  /// For each case, the value of each input by name.
  std::vector<std::map<std::string, Tensor>> cases;
};

bool has_test_cases(Bytes bytes);
TestFile split_test_file(Bytes bytes, const ImportOptions& options = {});

}  // namespace wrenlite::formats::mge
