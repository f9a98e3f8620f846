#pragma once

#include "formats/mge/lowering.h"

namespace wrenlite::formats::mge {

// One family of operators each, in the file of that name in rules/.
Rules attention_rules();
Rules color_rules();
Rules convolution_rules();
Rules detection_rules();
Rules elementwise_rules();
Rules generator_rules();
Rules image_rules();
Rules indexing_rules();
Rules linear_algebra_rules();
Rules normalization_rules();
Rules pooling_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules relayout_rules();
Rules shape_rules();
Rules source_rules();

/// The rule for each of the graph's operators. If any has none, one Error lists all that have none.
std::vector<const Rule*> find_rules(const StoredGraph& graph);

}  // namespace wrenlite::formats::mge
