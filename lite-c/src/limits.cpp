// What a network may spend, and stopping it.

#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"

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
