#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lite/load_and_run/picture.h"

namespace wrenlite::tool {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// A folder of inputs for a model. A sample is an npy file or a picture, if the model has one
/// input, or else a JSON file, or a folder that holds a file named after each input.
class SampleFolder {
 public:
  /// An Error if the folder has none.
  SampleFolder(const std::string& folder, std::vector<Port> inputs, PictureOptions picture);

  int64_t count() const { return std::ssize(paths_); }
  /// In the order of the inputs.
  std::vector<Tensor> read(int64_t index) const;
  const std::filesystem::path& path(int64_t index) const { return paths_[index]; }

 private:
  Tensor read_file(const std::filesystem::path& path, const Port& input) const;

  std::vector<std::filesystem::path> paths_;
  std::vector<Port> inputs_;
  PictureOptions picture_;
};

}  // namespace wrenlite::tool
