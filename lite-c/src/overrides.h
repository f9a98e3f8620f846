#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "lite-c/wrenlite_c.h"
#include "lite/src/open_model.h"
#include "runtime/model.h"

namespace wrenlite::c {

/// Serves runs that feed inputs which have an initializer. A loaded graph has folded those in as
/// constants, so the file is imported again for each choice of them, on its first use.
class Overrides {
 public:
  /// It keeps `file` open or, if that is null, a copy of any bytes that `given` does not lend.
  Overrides(const ModelSource& given, std::shared_ptr<formats::InputFile> file, Settings settings);
  /// For a clone of the model, which cannot share the variants' threads and limits.
  Overrides(const Overrides& other) : source_(other.source_) {}

  /// A model that takes the inputs of `base`, and then those of `optional` that are fed. It shares
  /// the threads and the budget of `base`. Null if none is fed.
  std::shared_ptr<Model> model_for(std::span<const WrenliteArray> optional, const Model& base,
                                   const RunLimits& limits);

 private:
  struct Source;
  struct Variant {
    std::vector<size_t> fed;
    std::shared_ptr<Model> model;
  };

  std::shared_ptr<Model> import(std::span<const size_t> fed, const Model& base) const;

  std::shared_ptr<const Source> source_;
  std::mutex mutex_;
  /// The most recently used comes first.
  std::list<Variant> variants_;
};

}  // namespace wrenlite::c
