#pragma once

#include "graph/bind_context.h"
#include "ops/control/loop.h"
#include "runtime/stage.h"

namespace wrenlite {

/// The kernel of a Loop. It lives here and not with its operator because it plans the body, as
/// a stage of this depth.
dnn::Kernel bind_loop(const ops::Loop& loop, const NodeOperands& operands, const Stage::Run& run,
                      int depth);

}  // namespace wrenlite
