// Where the time and the working memory of a run go.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dnn/core/shape.h"
#include "lite/load_and_run/profile/peak.h"

namespace wrenlite::tool {

/// One step of the plan.
struct Layer {
  struct Fused {
    std::string name;
    std::string op;
  };

  std::string name;
  std::string op;
  std::string kernel;
  /// The model's other nodes whose work this step does.
  std::vector<Fused> fused;
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  /// See arithmetic.h.
  std::optional<double> operations;
  int64_t bytes = 0;
  /// The median over the runs.
  double seconds = 0;
  /// In the last run, from the start of its first step.
  double last_start = 0;
  double last_seconds = 0;
};

/// A part of the arena, and the steps that need it.
struct ArenaBlock {
  /// Of the value, or of the layer whose scratch memory this is.
  std::string name;
  bool is_scratch = false;
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t first_step = 0;
  int64_t last_step = 0;
};

struct Profile {
  std::vector<Layer> layers;
  std::vector<ArenaBlock> blocks;
  int64_t arena_bytes = 0;
  /// For each step, the bytes of the arena that hold something.
  std::vector<int64_t> arena_use;
  /// The sums over the layers.
  double seconds = 0;
  double operations = 0;
};

/// What the layers ran on, and the limits that they are judged against.
struct Machine {
  std::string processor;
  std::string isa;
  int threads = 1;
  /// Operations per second. Unknown for a GPU.
  std::optional<double> peak_rate;
  std::optional<Bandwidth> bandwidth;
};

}  // namespace wrenlite::tool
