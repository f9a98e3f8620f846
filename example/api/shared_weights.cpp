// Serves a model of one float input from several threads, with one copy of its weights.
// Usage: example_shared_weights MODEL
#include <algorithm>
#include <future>
#include <iostream>
#include <vector>

#include "lite/network.h"

namespace {

float serve(const std::shared_ptr<lite::Network>& loaded, float request) {
  const auto network = std::make_shared<lite::Network>();
  // This thread has nothing else to do, so it does the work itself.
  lite::Runtime::set_cpu_inplace_mode(network);
  lite::Runtime::shared_weight_with_network(network, loaded);

  const lite::Tensor& input = *network->get_input_tensor(0);
  std::fill_n(static_cast<float*>(input.get_memory_ptr()),
              input.get_tensor_total_size_in_byte() / sizeof(float), request);
  network->forward();
  network->wait();
  return *static_cast<float*>(network->get_output_tensor(0)->get_memory_ptr());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return EXIT_FAILURE;
  const auto loaded = std::make_shared<lite::Network>();
  loaded->load_model(argv[1]);

  std::vector<std::future<float>> answers;
  for (float request : {1.0F, 2.0F, 3.0F}) {
    answers.push_back(std::async(std::launch::async, serve, loaded, request));
  }
  for (std::future<float>& answer : answers) std::cout << answer.get() << '\n';
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
