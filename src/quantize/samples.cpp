#include "quantize/samples.h"

namespace wrenlite::quantize {

void Samples::visit(int64_t index, Visitor visitor) const {
  with_context([&] { return fmt::format("sample {}", name(index)); },
               [&] { visitor(index, read(index)); });
}

void Samples::for_each(std::string_view stage, Visitor visitor) const {
  for (int64_t index = 0; index < count; ++index) {
    on_progress(stage, index, count);
    visit(index, visitor);
  }
}

}  // namespace wrenlite::quantize
