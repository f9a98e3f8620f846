#pragma once

// The public header of the graph API, which the CMake target wrenlite::graph provides.
// docs/graph.md is its manual.

#include "formats/import.h"
#include "formats/wren/save.h"
#include "graph/editor.h"
#include "ops/control/control_flow.h"
#include "ops/gradients/backpropagate.h"
#include "ops/operator_list.h"
#include "passes/differentiate.h"
#include "runtime/session.h"
#include "wrenlite/functions.h"

namespace wrenlite {

using formats::load_model;
using formats::wren::save;

/// Optimises the graph and gives it a session on this processor's fastest kernels.
Session make_session(Graph graph, int threads = 1);

}  // namespace wrenlite
