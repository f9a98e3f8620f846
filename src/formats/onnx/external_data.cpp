#include "formats/onnx/external_data.h"

#include <algorithm>
#include <charconv>

namespace wrenlite::formats::onnx {
namespace {

namespace fs = std::filesystem;

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

/// After links are followed, the file must lie in the model's folder, or in that of the file which
/// the model itself links to. The latter is how a Hugging Face cache stores them.
fs::path locate(std::string_view location, const fs::path& model) {
  const fs::path relative = platform::to_path(location);
  require(!relative.has_root_path() && std::count(relative.begin(), relative.end(), "..") == 0,
          "the external data '{}' is outside the model's folder", location);
  try {
    const fs::path folder = fs::canonical(fs::absolute(model).parent_path());
    fs::path file = fs::canonical(folder / relative);
    require(is_inside(file, folder) || is_inside(file, fs::canonical(model).parent_path()),
            "the external data '{}' links to a file outside the model's folder", location);
    require(fs::is_regular_file(file), "the external data '{}' is not a file", location);
    return file;
  } catch (const fs::filesystem_error& error) {
    fail("cannot open the external data '{}': {}", location, error.code().message());
  }
}

}  // namespace

InputFile& ExternalData::open(std::string_view location, const ImportOptions& options) {
  if (file_ && location == location_) return *file_;
  require(options.path.has_value(),
          "its elements are in the file '{}', so the model must be loaded from a path", location);
  const fs::path& model = options.path.value();
  if (file_) file_->require_unchanged();
  InputFile& file = file_.emplace(platform::to_string(locate(location, model)));
  location_ = location;
  // By the names that the model uses, so that a link which is pointed elsewhere counts as a change.
  const fs::path name = model.parent_path() / platform::to_path(location);
  const auto entry = stamps_.try_emplace(platform::to_string(name), file.stamp()).first;
  require_same(entry->second, file.stamp(), entry->first);
  if (options.file != nullptr)
    stamps_.try_emplace(platform::to_string(model), options.file->input()->stamp());
  return file;
}

Tensor ExternalData::load(const proto::Tensor& stored, const TensorType& type,
                          const ImportOptions& options) {
  const auto entry = [&](std::string_view key) {
    const auto found = stored.external_data.find(key);
    return found == stored.external_data.end() ? std::string_view() : found->second;
  };
  const auto number = [&](std::string_view key, int64_t value) {
    const std::string_view text = entry(key);
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value);
    require(text.empty() || (parsed.ec == std::errc() && parsed.ptr == end && value >= 0),
            "the {} of its external data is '{}'", key, text);
    return value;
  };
  const std::string_view location = entry("location");
  const int64_t offset = number("offset", 0);
  const int64_t length = number("length", type.bytes());
  require(length == type.bytes(), "it holds {} bytes, but {} needs {}", length, type, type.bytes());

  InputFile& file = open(location, options);
  require(offset <= static_cast<int64_t>(file.size()) - length,
          "the external data '{}' is truncated", location);
  Tensor tensor(type);
  file.read(offset, {static_cast<std::byte*>(tensor.data()), static_cast<size_t>(length)});
  return tensor;
}

void ExternalData::require_unchanged() {
  if (file_) file_->require_unchanged();
  for (const auto& [path, stamp] : stamps_) require_same(stamp, stamp_of(path), path);
}

}  // namespace wrenlite::formats::onnx
