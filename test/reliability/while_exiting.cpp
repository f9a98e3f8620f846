// while_exiting MODEL uses the library while the process exits, as a host's static objects and
// detached threads do.

#include <thread>

#include "test/reliability/client.h"

namespace wrenlite::test {
namespace {

const char* model_path = nullptr;
LiteNetwork early_network = nullptr;
uint64_t expected = 0;

LiteNetwork load() {
  LiteNetwork network = nullptr;
  expect(LITE_make_default_network(&network) == 0 && LITE_set_cpu_threads_number(network, 2) == 0 &&
             LITE_set_network_algo_policy(network, LITE_ALGO_PROFILE) == 0 &&
             LITE_load_model_from_path(network, model_path) == 0,
         "the model to load");
  return network;
}

void load_and_run() {
  LiteNetwork network = load();
  expect(run(network) == expected, "the same result from a new network");
  expect(LITE_destroy_network(network) == 0, "the network to be destroyed");
}

void at_last() {
  expect(run(early_network) == expected, "the same result from the first network");
  load_and_run();
  std::thread(load_and_run).join();
  expect(LITE_destroy_network(early_network) == 0, "the first network to be destroyed");
  std::puts("done");
}

}  // namespace
}  // namespace wrenlite::test

int main(int count, char** arguments) {
  using namespace wrenlite::test;
  expect(count == 2, "a model");
  model_path = arguments[1];
  // Registered before the library's first call, so it runs after any destructor of the library's.
  expect(std::atexit(at_last) == 0, "atexit to succeed");
  early_network = load();
  expected = run(early_network);
  expect(expected != 0, "a result");
}
