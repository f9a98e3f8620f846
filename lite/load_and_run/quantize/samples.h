#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lite/load_and_run/picture.h"

namespace wrenlite::tool {

/// A folder of inputs for a model. A sample is an npy file or a picture, if the model has one
/// input, or else a JSON file, or a folder that holds a file named after each input.
class Samples {
 public:
  /// An Error if the folder has none.
  Samples(const std::string& folder, std::vector<Port> inputs, PictureOptions picture);

  int64_t count() const { return std::ssize(paths_); }
  /// In the order of the inputs. Samples are read anew each time, so any number fit in memory.
  std::vector<Tensor> read(int64_t index) const;
  /// Shows a progress bar, and puts the sample's name in front of an Error.
  void for_each(const std::string& label,
                FunctionRef<void(const std::vector<Tensor>&)> visit) const;

 private:
  Tensor read_file(const std::filesystem::path& path, const Port& input) const;

  std::vector<std::filesystem::path> paths_;
  std::vector<Port> inputs_;
  PictureOptions picture_;
};

}  // namespace wrenlite::tool
