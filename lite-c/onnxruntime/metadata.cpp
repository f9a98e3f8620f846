// A copy of what the model says about itself, which may outlive its session.

#include "lite-c/onnxruntime/entries.h"
#include "lite-c/onnxruntime/memory.h"
#include "lite-c/onnxruntime/status.h"

namespace wrenlite::ort {

Owned<Metadata> SessionGetModelMetadata(const Session& session) {
  WrenliteDescription description;
  check(wrenlite_get_description(session.model, &description));
  auto metadata = create<Metadata>();
  metadata->producer = description.producer_name;
  metadata->graph_name = description.graph_name;
  metadata->domain = description.domain;
  metadata->description = description.description;
  metadata->graph_description = description.graph_description;
  metadata->version = description.version;

  size_t count = 0;
  check(wrenlite_get_metadata(session.model, &count, nullptr));
  std::vector<WrenliteMetadata> entries(count);
  check(wrenlite_get_metadata(session.model, nullptr, entries.data()));
  for (const auto& [key, text, size] : entries) metadata->custom[key].assign(text, size);
  return metadata;
}

char* ModelMetadataGetProducerName(const Metadata& metadata, Allocator& allocator) {
  return copy_text(metadata.producer, allocator).release();
}

char* ModelMetadataGetGraphName(const Metadata& metadata, Allocator& allocator) {
  return copy_text(metadata.graph_name, allocator).release();
}

char* ModelMetadataGetDomain(const Metadata& metadata, Allocator& allocator) {
  return copy_text(metadata.domain, allocator).release();
}

char* ModelMetadataGetDescription(const Metadata& metadata, Allocator& allocator) {
  return copy_text(metadata.description, allocator).release();
}

char* ModelMetadataGetGraphDescription(const Metadata& metadata, Allocator& allocator) {
  return copy_text(metadata.graph_description, allocator).release();
}

char* ModelMetadataLookupCustomMetadataMap(const Metadata& metadata, Allocator& allocator,
                                           Text key) {
  const auto found = metadata.custom.find(key);
  return found != metadata.custom.end() ? copy_text(found->second, allocator).release() : nullptr;
}

void ModelMetadataGetCustomMetadataMapKeys(const Metadata& metadata, Allocator& allocator,
                                           char**& keys, int64_t& count) {
  std::vector<Allocated<char>> copies;
  for (const auto& [key, text] : metadata.custom) copies.push_back(copy_text(key, allocator));
  keys = allocate<char*>(allocator, copies.size()).release();
  count = 0;
  for (Allocated<char>& copy : copies) keys[count++] = copy.release();
}

}  // namespace wrenlite::ort
