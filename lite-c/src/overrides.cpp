#include "lite-c/src/overrides.h"

#include <algorithm>

#include "formats/description.h"
#include "lite/src/network_memory.h"

namespace wrenlite::c {
namespace {

// Each has its own copy of the weights.
constexpr size_t kVariantsKept = 4;

}  // namespace

struct Overrides::Source {
  Settings settings;
  formats::ImportOptions options;
  std::shared_ptr<formats::InputFile> file;
  std::vector<std::byte> copy;
  Bytes bytes;
};

Overrides::Overrides(const ModelSource& given, std::shared_ptr<formats::InputFile> file,
                     Settings settings) {
  auto source = std::make_shared<Source>();
  source->settings = std::move(settings);
  source->options.path = given.location();
  // The working directory may change.
  if (auto& path = source->options.path) path = std::filesystem::absolute(*path);
  source->file = std::move(file);
  source->bytes = {static_cast<const std::byte*>(given.bytes), given.size};
  if (!given.in_place) source->bytes = source->copy = {source->bytes.begin(), source->bytes.end()};
  source_ = std::move(source);
}

std::shared_ptr<Model> Overrides::model_for(std::span<const WrenliteArray> optional,
                                            const Model& base, const RunLimits& limits) {
  std::vector<size_t> fed;
  for (size_t i = 0; i < optional.size(); ++i) {
    if (optional[i].rank != WRENLITE_NOT_FED) fed.push_back(i);
  }
  if (fed.empty()) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(variants_.begin(), variants_.end(),
                                  [&](const Variant& variant) { return variant.fed == fed; });
  if (found != variants_.end()) {
    variants_.splice(variants_.begin(), variants_, found);
  } else {
    if (variants_.size() == kVariantsKept) variants_.pop_back();
    const auto budget = std::make_shared<Budget>(base.budget());
    budget->restart(limits);
    const Budget::Scope scope(budget.get());
    variants_.push_front({fed, import(fed, base)});
  }
  return variants_.front().model;
}

std::shared_ptr<Model> Overrides::import(std::span<const size_t> fed, const Model& base) const {
  Settings settings = source_->settings;
  for (const size_t index : fed)
    settings.io.inputs.push_back({.name = settings.description->optional_inputs[index].name});
  const auto open = [&](Settings& own) {
    if (!source_->file) return open_model(source_->bytes, source_->options, own);
    require_room_for(static_cast<int64_t>(source_->file->size()));
    std::vector<std::byte> bytes(source_->file->size());
    source_->file->read(0, bytes);
    source_->file->require_unchanged();
    return open_model(bytes, source_->options, own);
  };
  const auto graph = load_graph(open, settings);
  WorkingMemory memory(nullptr);
  return std::make_shared<Model>(
      graph, session_options(*graph, source_->settings, memory, base.options().pool),
      base.budget());
}

}  // namespace wrenlite::c
