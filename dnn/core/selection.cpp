#include "dnn/core/selection.h"

namespace wrenlite {

void fail_as_left_out(std::string_view kind, std::string_view name) {
  fail_unsupported(
      "this build of Wrenlite was made for other models, and leaves out {}",
      name.empty() ? fmt::format("this {}", kind) : fmt::format("the {} '{}'", kind, name));
}

}  // namespace wrenlite
