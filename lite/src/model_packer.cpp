#include "dnn/core/error.h"
#include "dnn/core/selection.h"
#include "lite/pack_model.h"
#include "lite/src/default_info.h"
#include "lite/src/hooks.h"
#include "lite/src/packed_model.h"
#include "lite/src/persistent_cache.h"

namespace lite {
namespace {

using wrenlite::as_bytes;

std::vector<uint8_t> read_file(const std::string& path) {
  const std::vector<std::byte> file = wrenlite::formats::read_file(path);
  const std::string_view contents = wrenlite::as_text(file);
  return {contents.begin(), contents.end()};
}

std::vector<uint8_t> read_if_named(const std::string& path) {
  return path.empty() ? std::vector<uint8_t>() : read_file(path);
}

}  // namespace

ModelPacker::ModelPacker(const std::string& model_path, std::string packed_path,
                         const std::string& info_path, const std::string& algo_policy_path,
                         const std::string& binary_cache_path)
    : ModelPacker(read_file(model_path), std::move(packed_path), read_if_named(info_path),
                  read_if_named(algo_policy_path), read_if_named(binary_cache_path)) {}

ModelPacker::ModelPacker(std::vector<uint8_t> model, std::string packed_path,
                         std::vector<uint8_t> info, std::vector<uint8_t> algo_policy,
                         std::vector<uint8_t> binary_cache)
    : model_(std::move(model)),
      packed_path_(std::move(packed_path)),
      info_(std::move(info)),
      algo_policy_(std::move(algo_policy)),
      binary_cache_(std::move(binary_cache)) {}

void ModelPacker::set_header(std::string model_decryption_method,
                             std::string info_decryption_method, bool is_fast_run_cache) {
  header_.model_decryption_method = std::move(model_decryption_method);
  header_.info_decryption_method = std::move(info_decryption_method);
  header_.fb32.is_fast_run_cache = is_fast_run_cache;
}

void ModelPacker::pack_model() {
  wrenlite::require_selected<"feature", "packed_models">();
  wrenlite::require(!model_.empty(), "the model is empty");
  wrenlite::PackedModel parts{header_, as_bytes(model_)};
  if (wrenlite::is_packed(parts.model)) parts = wrenlite::read_packed(parts.model);
  if (!info_.empty()) {
    parts.info = as_bytes(info_);
    parts.header.info_decryption_method = header_.info_decryption_method;
    parts.header.info_parse_method = header_.info_parse_method;
    const wrenlite::Plaintext plain(parts.info, header_.info_decryption_method);
    parts.header.name = wrenlite::name_in_default_info(plain.bytes());
  }
  const std::string choices = wrenlite::choices_as_file();
  if (parts.algo_policy.empty()) parts.algo_policy = as_bytes(choices);
  if (!algo_policy_.empty()) parts.algo_policy = as_bytes(algo_policy_);
  if (!binary_cache_.empty()) parts.binary_cache = as_bytes(binary_cache_);
  wrenlite::write_file(packed_path_, as_bytes(wrenlite::write_packed(parts)));
}

}  // namespace lite
