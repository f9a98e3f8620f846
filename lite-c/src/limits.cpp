// What a model may spend, and stopping it.

#include <algorithm>

#include "dnn/core/budget.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"

using namespace wrenlite::c;

int wrenlite_read_flag(void* flag) {
  return __atomic_load_n(static_cast<int*>(flag), __ATOMIC_RELAXED);
}

int wrenlite_cancel(WrenliteModel model) {
  return guard([&] { model_entry_of(model).budget().cancel(); });
}

int wrenlite_set_timeout(WrenliteModel model, double seconds) {
  return guard([&] { model_entry_of(model).budget().set_timeout(seconds); });
}

int wrenlite_set_memory_limit(WrenliteModel model, size_t bytes) {
  return guard([&] {
    model_entry_of(model).budget().set_memory_limit(std::min<uint64_t>(bytes, INT64_MAX));
  });
}

int wrenlite_set_interrupt_callback(WrenliteModel model, WrenliteInterruptCallback callback,
                                    void* user_data) {
  return guard([&] {
    const ModelEntry entry = model_entry_of(model);
    entry.wait_for_network();
    entry.budget().set_interrupt_poll({callback, user_data});
  });
}
