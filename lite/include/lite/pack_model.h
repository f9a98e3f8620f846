// Packed models: a model together with settings for the network that loads it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "macro.h"

namespace lite {

struct FeatureBits32 {
  uint32_t is_fast_run_cache : 1;
  uint32_t : 31;
};

/// The names of the functions that read each part of a packed model. "NONE" means no encryption.
struct Header {
  std::string name;
  std::string model_decryption_method = "NONE";
  std::string info_decryption_method = "NONE";
  std::string info_parse_method = "LITE_default";
  std::string info_cache_parse_method = "LITE_parse_cache";
  FeatureBits32 fb32 = {1};
};

/// Writes a packed model. A model that is already packed keeps the parts that are not given anew.
/// Without a cache of algorithms from either source, it packs that of the process.
class LITE_API ModelPacker {
 public:
  ModelPacker(const std::string& model_path, std::string packed_path,
              const std::string& info_path = "", const std::string& algo_policy_path = "",
              const std::string& binary_cache_path = "");
  ModelPacker(std::vector<uint8_t> model, std::string packed_path, std::vector<uint8_t> info = {},
              std::vector<uint8_t> algo_policy = {}, std::vector<uint8_t> binary_cache = {});

  /// Names the ciphers that the model and the info are already in. Nothing is encrypted here.
  void set_header(std::string model_decryption_method = "NONE",
                  std::string info_decryption_method = "NONE", bool is_fast_run_cache = true);
  void pack_model();

 private:
  std::vector<uint8_t> model_;
  std::string packed_path_;
  std::vector<uint8_t> info_;
  std::vector<uint8_t> algo_policy_;
  std::vector<uint8_t> binary_cache_;
  Header header_;
};

}  // namespace lite
