// What a network may spend, and stopping it.

#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/network_core.h"

using namespace wrenlite::c;

int wrenlite_cancel(LiteNetwork network) {
  return guard([&] { network_of(network)->cancel(); });
}

int wrenlite_set_timeout(LiteNetwork network, double seconds) {
  return guard([&] { network_of(network)->set_timeout(seconds); });
}

int wrenlite_set_memory_limit(LiteNetwork network, size_t bytes) {
  return guard([&] { network_of(network)->set_memory_limit(bytes); });
}

int wrenlite_set_interrupt_callback(LiteNetwork network, WrenliteInterruptCallback callback,
                                    void* user_data) {
  return guard([&] {
    const std::shared_ptr<lite::Network> owner = network_of(network);
    wrenlite::NetworkCore& core = wrenlite::NetworkCore::of(owner);
    std::function<bool()> poll;
    if (callback != nullptr) poll = [=] { return callback(user_data) != 0; };
    core.require_no_queued_run();
    core.budget().set_interrupt_poll(std::move(poll));
  });
}
