// Models that keep some of their outputs as the inputs of their next run.

#include "runtime/stream.h"

#include "dnn/core/selection.h"
#include "lite-c/src/arguments.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/src/results.h"

using namespace wrenlite;
using namespace wrenlite::c;

namespace {

std::shared_ptr<Stream> stream_of(WrenliteModel handle) {
  require_selected<"feature", "streams">();
  std::shared_ptr<Stream> stream = model_entry_of(handle).stream;
  require(stream != nullptr, "the handle is not a stream's: see wrenlite_open_stream");
  return stream;
}

}  // namespace

int wrenlite_open_stream(WrenliteModel model, const WrenliteTie* ties, size_t tie_count,
                         WrenliteModel* stream) {
  return guard_result(stream, [&] {
    require_selected<"feature", "streams">();
    const ModelEntry entry = model_entry_of(model);
    require(!entry.stream, "the model is a stream already");
    std::vector<Stream::Tie> converted;
    for (const WrenliteTie& tie : array_of(ties, tie_count, "the array of ties")) {
      converted.push_back({tie.input, tie.output});
      if (tie.initial != nullptr) converted.back().initial = view_or_zeros(*tie.initial);
    }
    return add_stream(std::make_shared<Stream>(entry.model(), converted), entry.description());
  });
}

int wrenlite_reset_states(WrenliteModel stream) {
  return guard([&] { stream_of(stream)->reset(); });
}

int wrenlite_read_state(WrenliteModel stream, WrenliteOutput* state) {
  return guard([&] {
    const std::shared_ptr<Stream> own = stream_of(stream);
    Results results({not_null(state, "the state's output"), 1}, false, *own->model()->budget());
    own->read(state->index,
              [&](size_t, const TensorType& type) { return results.memory_for(0, type, "state"); });
    results.hand_over();
  });
}

int wrenlite_write_state(WrenliteModel stream, size_t tie, const WrenliteArray* value) {
  return guard(
      [&] { stream_of(stream)->write(tie, view_or_zeros(*not_null(value, "the value"))); });
}
