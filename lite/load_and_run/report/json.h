// Findings for other programs. Bytes of a name that are not UTF-8 become U+FFFD.
#pragma once

#include <string>

#include "lite/load_and_run/findings.h"

namespace wrenlite::tool {

/// `indent` is -1 for a single line.
std::string findings_json(const Findings& findings, int indent);

/// The last run in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string trace_json(const Profile& profile, const std::string& model_path);

}  // namespace wrenlite::tool
