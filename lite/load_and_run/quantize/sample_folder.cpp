#include "lite/load_and_run/quantize/sample_folder.h"

#include <algorithm>
#include <cctype>

#include "lite/load_and_run/inputs.h"
#include "lite/load_and_run/json_inputs.h"
#include "lite/src/files.h"
#include "lite/src/log.h"

namespace wrenlite::tool {
namespace {

namespace fs = std::filesystem;

bool holds_one_tensor(const fs::path& path) {
  constexpr std::array kExtensions = {".npy", ".png", ".jpg", ".jpeg", ".ppm", ".pgm"};
  return std::count(kExtensions.begin(), kExtensions.end(), extension_of(path)) > 0;
}

/// Sorted, and without hidden files.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  require(!error, "cannot read the folder '{}': {}", folder.string(), error.message());
  std::sort(paths.begin(), paths.end());
  return paths;
}

/// With one input, folders are searched, as data sets keep one for each class.
void find_samples(const fs::path& folder, bool has_one_input, std::vector<fs::path>& samples,
                  int64_t& others) {
  for (const fs::path& path : entries_of(folder)) {
    const bool is_folder = fs::is_directory(path);
    if (is_folder && has_one_input && !fs::is_symlink(path)) {
      find_samples(path, true, samples, others);
    } else if (extension_of(path) == ".json" ||
               (has_one_input ? holds_one_tensor(path) : is_folder)) {
      samples.push_back(path);
    } else {
      ++others;
    }
  }
}

/// A file's name cannot hold a slash, and on some systems no colon.
bool is_named_after(const fs::path& file, std::string input) {
  if (file.stem() == input) return true;
  std::replace_if(
      input.begin(), input.end(), [](char c) { return c == '/' || c == ':'; }, '_');
  return file.stem() == input;
}

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string text = path.extension().string();
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

SampleFolder::SampleFolder(const std::string& folder, std::vector<Port> inputs,
                           PictureOptions picture)
    : inputs_(std::move(inputs)), picture_(std::move(picture)) {
  int64_t others = 0;
  find_samples(folder, inputs_.size() == 1, paths_, others);
  require(!paths_.empty(), "'{}' holds no samples: {}", folder,
          inputs_.size() == 1 ? "npy, PNG, JPEG, PPM, PGM or JSON files"
                              : "JSON files, or folders with a file named after each input");
  if (others > 0) log(WARN, "'{}': entries that are not samples are left out: {}", folder, others);
}

Tensor SampleFolder::read_file(const fs::path& path, const Port& input) const {
  const formats::MappedFile file(path.string());
  Tensor tensor = read_sample(as_text(file.bytes()), input, picture_);
  Shape shape = tensor.shape();
  const std::optional<Shape>& declared = input.declared.shape;
  // One item of a data set has no batch axis.
  if (declared && declared->rank() == shape.rank() + 1) shape.insert(0, 1);
  return tensor.reshaped(shape);
}

std::vector<Tensor> SampleFolder::read(int64_t index) const {
  const fs::path& path = paths_[index];
  std::vector<Tensor> tensors;
  if (fs::is_directory(path)) {
    const std::vector<fs::path> files = entries_of(path);
    for (const Port& input : inputs_) {
      const auto found = std::find_if(files.begin(), files.end(), [&](const fs::path& file) {
        return holds_one_tensor(file) && is_named_after(file, input.name);
      });
      require(found != files.end(), "it has no file for the input '{}'", input.name);
      tensors.push_back(read_file(*found, input));
    }
  } else if (holds_one_tensor(path)) {
    tensors.push_back(read_file(path, inputs_[0]));
  } else {
    const formats::MappedFile file(path.string());
    NamedTensors named = read_json_inputs(as_text(file.bytes()));
    for (const Port& input : inputs_) {
      const Tensor& given = named[input.name];
      require(static_cast<bool>(given), "it has no entry for the input '{}'", input.name);
      tensors.push_back(as_taken_by(input, given));
    }
  }
  return tensors;
}

}  // namespace wrenlite::tool
