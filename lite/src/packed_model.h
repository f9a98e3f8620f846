// The container of packed models.
#pragma once

#include <vector>

#include "formats/model_file.h"
#include "lite/pack_model.h"
#include "lite/src/files.h"

namespace wrenlite {

/// The parts as they are stored, perhaps encrypted. An absent one is empty.
struct PackedModel {
  lite::Header header;
  Bytes model;
  Bytes info;
  Bytes algo_policy;
  Bytes binary_cache;
};

bool is_packed(Bytes file);
/// Fetches what read_packed() looks at, and all parts but the model.
void fetch_all_but_the_model(formats::ModelFile& source, Bytes file);
/// The parts point into `file`.
PackedModel read_packed(Bytes file);
std::vector<uint8_t> write_packed(const PackedModel& parts);

}  // namespace wrenlite
