// many_threads ROUNDS MODEL has 16 threads make, run and destroy networks that share the weights of
// one model, in every mode and with callbacks, while another thread interferes as the API allows.

#include <array>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

#include "test/reliability/client.h"

using namespace wrenlite::test;

namespace {

constexpr int kThreads = 16;
constexpr int kRuns = 3;

uint64_t expected = 0;
/// A network that may be cancelled at any time, or may be gone.
std::array<std::atomic<LiteNetwork>, kThreads> cancellable;

void ok(int status) { expect(status == 0, "a call to succeed"); }

void check_result(LiteNetwork network) {
  expect(result_of(network) == expected, "the right result");
}

void run_with_callbacks(LiteNetwork network) {
  ok(LITE_set_start_callback_with_userdata(
      network,
      [](const LiteIO*, const LiteTensor*, size_t, void* self) { return int{fill_inputs(self)}; },
      network));
  int finished = 0;
  ok(LITE_set_finish_callback_with_userdata(
      network,
      [](const LiteIO*, const LiteTensor*, size_t, void* count) {
        return ++*static_cast<int*>(count);
      },
      &finished));
  for (int i = 0; i < kRuns; ++i) {
    ok(LITE_forward(network));
    ok(LITE_wait(network));
    check_result(network);
  }
  expect(finished == kRuns, "a finish callback for each run");
}

/// Each run's callback starts the next, and the last destroys the network.
void run_asynchronously(LiteNetwork network) {
  struct Stream {
    LiteNetwork network;
    int runs = 0;
    std::promise<void> ended;
  } stream{network};
  const auto next = [](void* data) {
    auto& state = *static_cast<Stream*>(data);
    ok(LITE_wait(state.network));
    check_result(state.network);
    if (++state.runs < kRuns) return LITE_forward(state.network);
    ok(LITE_destroy_network(state.network));
    std::promise(std::move(state.ended)).set_value();
    return 0;
  };
  const std::future<void> ended = stream.ended.get_future();
  ok(LITE_set_async_callback_with_userdata(network, next, &stream));
  expect(fill_inputs(network), "inputs");
  ok(LITE_forward(network));
  ended.wait();
}

void run_while_cancelled(LiteNetwork network, int thread) {
  cancellable[thread] = network;
  for (int i = 0; i < kRuns; ++i) {
    const uint64_t result = run(network);
    expect(
        result == expected || (result == 0 && std::strcmp(LITE_get_last_error(), "cancelled") == 0),
        "the right result, or none");
  }
}

/// Each network takes the weights from the one before, which then goes.
void serve(int thread, int rounds, LiteNetwork source) {
  for (int round = 0; round < rounds; ++round) {
    LiteNetwork network = nullptr;
    LiteNetwork heir = nullptr;
    const int mode = (thread + round) % 4;
    ok(LITE_make_default_network(&network));
    ok(LITE_set_cpu_threads_number(network, 1 + round % 2));
    if (mode == 0) ok(LITE_set_cpu_inplace_mode(network));
    ok(LITE_share_runtime_memroy(network, source));
    ok(LITE_shared_weight_with_network(network, source));
    ok(LITE_make_default_network(&heir));
    ok(LITE_shared_weight_with_network(heir, network));
    if (round > 0) ok(LITE_destroy_network(source));
    source = heir;

    if (mode <= 1) run_with_callbacks(network);
    if (mode == 2) run_asynchronously(network);
    if (mode == 3) run_while_cancelled(network, thread);
    ok(LITE_destroy_network(network));
  }
  ok(LITE_destroy_network(source));
}

LiteNetwork loaded(const char* model) {
  LiteNetwork network = nullptr;
  ok(LITE_make_default_network(&network));
  ok(LITE_load_model_from_path(network, model));
  return network;
}

}  // namespace

int main(int count, char** arguments) {
  expect(count == 3, "a number of rounds and a model");
  const auto rounds = static_cast<int>(std::strtol(arguments[1], nullptr, 10));
  // From another load, so that the threads race to pack the weights.
  LiteNetwork alone = loaded(arguments[2]);
  expected = run(alone);
  expect(expected != 0, "the model to run");
  ok(LITE_destroy_network(alone));

  LiteNetwork source = loaded(arguments[2]);
  std::atomic<int> busy = kThreads;
  std::vector<std::thread> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::thread([&, thread] {
      serve(thread, rounds, source);
      --busy;
    });
  }
  while (busy > 0) {
    for (LiteNetwork network : cancellable) wrenlite_cancel(network);
    ok(LITE_try_coalesce_all_free_memory());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (std::thread& thread : threads) thread.join();
  ok(LITE_destroy_network(source));
}
