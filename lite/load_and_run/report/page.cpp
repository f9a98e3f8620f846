#include "lite/load_and_run/report/page.h"

#include "lite/load_and_run/report/json.h"

namespace wrenlite::tool {
namespace {

// page.html with its style and scripts in place, made by CMakeLists.txt.
constexpr char kTemplate[] =
#include "report_page.inc"
    ;

constexpr std::string_view kSlot = "FINDINGS_JSON";

}  // namespace

std::string report_page(const Findings& findings) {
  // Only a '<' can end a script element, and in JSON it can only be inside a string.
  std::string data;
  for (const char letter : findings_json(findings, -1)) {
    data += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  std::string page = kTemplate;
  return page.replace(page.find(kSlot), kSlot.size(), data);
}

}  // namespace wrenlite::tool
