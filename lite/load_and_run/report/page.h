#pragma once

#include "lite/load_and_run/findings.h"

namespace wrenlite::tool {

/// An HTML page that needs no other file. It holds findings_json(), and draws itself from that.
std::string report_page(const Findings& findings);

}  // namespace wrenlite::tool
