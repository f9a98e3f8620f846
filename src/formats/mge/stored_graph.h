#pragma once

#include <string_view>
#include <vector>

#include "formats/import.h"
#include "mge_params_generated.h"

/// A .mge graph as the file has it, with the differences between the format's versions removed.
/// Views point into the file's bytes, or into StoredGraph::aligned_copy.
namespace wrenlite::formats::mge {

struct StoredTensor {
  std::string_view name;
  /// Of rank 0 if unknown: MegEngine has no scalars.
  Shape shape;
  const fb::ElementType* type = nullptr;
  Bytes data;
};

struct StoredOperator {
  uint64_t type_id = 0;
  /// For messages only. Version 1 has none.
  std::string_view type_name;
  std::string_view name;
  fb::Param param_tag = fb::Param::NONE;
  const void* param = nullptr;
  /// Variables are numbered from 0, in the order in which operators make them.
  std::vector<uint32_t> inputs;
  /// One per output, or none if the file does not say how many there are. Names may be empty.
  std::vector<std::string_view> output_names;
  const fb::ElementType* output_type = nullptr;
  std::vector<StoredTensor> tensors;
  std::string_view first_blob;
};

struct StoredOutput {
  uint32_t variable = 0;
  /// Replaces the variable's name unless it is empty.
  std::string_view alias;
};

struct StoredGraph {
  /// 100000 * major + 100 * minor + patch.
  uint32_t writer_version = 0;
  std::vector<StoredOperator> operators;
  std::vector<StoredOutput> outputs;
  Buffer aligned_copy;

  /// Until MegEngine 1.7, files bore the version of an in-house ancestor, which was at 8 already.
  bool predates_1_7() const { return writer_version >= 800000; }
  bool predates_1_4() const { return predates_1_7() && writer_version < 801100; }
  bool predates_1_0() const { return predates_1_7() && writer_version < 800700; }
};

bool starts_with_graph(Bytes bytes);
/// The graph that `bytes` start with, without what follows it. An Error if it is cut short.
Bytes first_graph(Bytes bytes);
/// Verifies and reads the graph that `bytes` start with.
StoredGraph read_graph(Bytes bytes);
/// Fetches that graph, but for the values of its tensors, which read_value() has copied.
void fetch_structure(ModelFile& file, Bytes bytes);

}  // namespace wrenlite::formats::mge
