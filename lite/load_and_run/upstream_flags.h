// The flags of MegEngine's load_and_run that have no counterpart here.
#pragma once

namespace wrenlite::tool {

/// Lets hints pass. An Error for a flag that asks for something that we do not do.
void check_upstream_flags();

}  // namespace wrenlite::tool
