#include "lite/src/packed_model.h"

#include "dnn/core/error.h"
#include "formats/flat_skim.h"
#include "packed_model_generated.h"

namespace wrenlite {
namespace {

constexpr std::string_view kTag = "packed_model";
// Leaves room for the tables below the limit of a FlatBuffer.
constexpr size_t kMaxBytes = FLATBUFFERS_MAX_BUFFER_SIZE - (1 << 20);

/// Finds the parts in `buffer`, and gives their places in `file`, which has the same contents.
PackedModel find_parts(const uint8_t* buffer, Bytes file) {
  flatbuffers::Verifier verifier(buffer, file.size());
  require(pack::VerifyRootBuffer(verifier), "the packed model is damaged or cut short");
  const auto& models = *pack::GetRoot(buffer)->models();
  require_supported(models.size() == 1, "the file packs {} models, but only one is supported",
                    models.size());

  const auto part = [&](const flatbuffers::Vector<uint8_t>* vector) {
    return vector == nullptr ? Bytes() : file.subspan(vector->data() - buffer, vector->size());
  };
  const auto cipher = [](const flatbuffers::String* name) {
    return name == nullptr || name->size() == 0 ? "NONE" : name->str();
  };
  const pack::Header& header = *models[0]->header();
  PackedModel parts{.header = {.name = flatbuffers::GetString(header.name()),
                               .model_decryption_method = cipher(header.model_cipher()),
                               .info_decryption_method = cipher(header.info_cipher()),
                               .info_parse_method = flatbuffers::GetString(header.info_parser()),
                               .fb32 = {header.is_fast_run_cache()}},
                    .model = part(models[0]->payload()->data())};
  if (header.cache_parser()) parts.header.info_cache_parse_method = header.cache_parser()->str();
  if (const pack::Info* info = models[0]->info()) {
    parts.info = part(info->data());
    parts.algo_policy = part(info->algo_policy());
    parts.binary_cache = part(info->binary_cache());
  }
  return parts;
}

}  // namespace

bool is_packed(Bytes file) { return as_text(file).starts_with(kTag); }

void fetch_all_but_the_model(formats::ModelFile& source, Bytes file) {
  constexpr formats::FlatLink kToPayload[] = {{pack::Root::VT_MODELS, true},
                                              {pack::Model::VT_PAYLOAD, false}};
  source.fetch_around(file, formats::find_byte_vectors(source, file.subspan(kTag.size()),
                                                       kToPayload, pack::Payload::VT_DATA));
}

PackedModel read_packed(Bytes file) {
  file = file.subspan(kTag.size());
  require(file.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "a packed model must be below 2 GiB");
  const auto* buffer = reinterpret_cast<const uint8_t*>(file.data());
  if (reinterpret_cast<uintptr_t>(buffer) % sizeof(flatbuffers::uoffset_t) == 0) {
    return find_parts(buffer, file);
  }
  return find_parts(std::vector(buffer, buffer + file.size()).data(), file);
}

std::vector<uint8_t> write_packed(const PackedModel& parts) {
  const size_t size =
      parts.model.size() + parts.info.size() + parts.algo_policy.size() + parts.binary_cache.size();
  require(size < kMaxBytes, "a packed model must be below 2 GiB");
  require(!parts.model.empty(), "the model to pack is empty");
  flatbuffers::FlatBufferBuilder builder;
  const auto add = [&](Bytes part) -> flatbuffers::Offset<flatbuffers::Vector<uint8_t>> {
    if (part.empty()) return 0;
    return builder.CreateVector(reinterpret_cast<const uint8_t*>(part.data()), part.size());
  };
  const lite::Header& names = parts.header;
  const auto header = pack::CreateHeaderDirect(
      builder, names.name.c_str(), names.info_decryption_method.c_str(),
      names.info_parse_method.c_str(), names.model_decryption_method.c_str(),
      names.info_cache_parse_method.c_str(), names.fb32.is_fast_run_cache);
  const auto info =
      pack::CreateInfo(builder, add(parts.info), add(parts.algo_policy), add(parts.binary_cache));
  const auto model =
      pack::CreateModel(builder, header, info, pack::CreatePayload(builder, add(parts.model)));
  builder.Finish(pack::CreateRoot(builder, builder.CreateVector(&model, 1)));

  std::vector<uint8_t> file(kTag.begin(), kTag.end());
  file.insert(file.end(), builder.GetBufferPointer(),
              builder.GetBufferPointer() + builder.GetSize());
  return file;
}

}  // namespace wrenlite
