// What the C++ API has and the C ABI, which the Python tests use, has not.
#include <algorithm>
#include <array>
#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <random>

#include "formats/wren/save.h"
#include "graph/builder.h"
#include "lite/global.h"
#include "lite/pack_model.h"
#include "ops/expr.h"

namespace {

using Catch::Contains;

/// sum = x + x, square = x * x.
std::vector<uint8_t> two_outputs() {
  using namespace wrenlite;
  Builder builder;
  const Var x = builder.input("x", {DType::f32, Shape{1}});
  builder.output("sum", x + x);
  builder.output("square", x * x);
  const std::vector<std::byte> bytes = formats::wren::to_bytes(builder.finish());
  const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
  return {first, first + bytes.size()};
}

std::shared_ptr<lite::Network> loaded(const lite::Config& config = {}) {
  const std::vector<uint8_t> model = two_outputs();
  auto network = std::make_shared<lite::Network>(config);
  network->load_model(model.data(), model.size());
  return network;
}

float run(lite::Network& network, float x) {
  network.get_input_tensor(0)->reset(&x, sizeof x);
  network.forward();
  network.wait();
  return *static_cast<float*>(network.get_output_tensor(0)->get_memory_ptr());
}

}  // namespace

TEST_CASE("only the configured outputs are computed, and a sharer still has them all") {
  const auto pruned = std::make_shared<lite::Network>(lite::NetworkIO{.outputs = {{"square"}}});
  pruned->compute_only_configured_output();
  lite::Runtime::shared_weight_with_network(pruned, loaded());
  CHECK(pruned->get_all_output_name() == std::vector<std::string>{"square"});
  CHECK(run(*pruned, 3) == 9);

  const auto whole = std::make_shared<lite::Network>();
  lite::Runtime::shared_weight_with_network(whole, pruned);
  CHECK(run(*whole, 3) == 6);
}

TEST_CASE("what a callback throws on the network's thread comes out of wait") {
  const auto network = loaded();
  network->set_async_callback([] { throw std::logic_error("from the callback"); });
  CHECK_THROWS_AS(run(*network, 1), std::logic_error);
  CHECK_THROWS_WITH(lite::Runtime::set_runtime_thread_affinity(
                        network, [](int) { throw std::logic_error("no such core"); }),
                    "no such core");
  network->set_async_callback(nullptr);
  CHECK(run(*network, 1) == 2);
}

TEST_CASE("lower precision is refused, not ignored") {
  CHECK_THROWS_WITH(loaded({.options = {.enable_f16_io_comp = true}}), Contains("not supported"));
}

std::filesystem::path temporary_path() {
  return std::filesystem::temp_directory_path() /
         ("wrenlite-" + std::to_string(std::random_device()()));
}

TEST_CASE("a packer refuses info that could not be loaded, and keeps the rest") {
  const std::filesystem::path path = temporary_path();
  const auto pack = [&](std::string_view info) {
    lite::ModelPacker(two_outputs(), path, {info.begin(), info.end()}).pack_model();
  };
  pack(R"({"valid": true, "name": "n", "extra_info": [1]})");
  CHECK_THROWS_WITH(pack(R"({"valid": true})"), Contains("'name' not found"));
  lite::Network network;
  network.load_model(path);
  std::filesystem::remove(path);
  CHECK(network.get_model_extra_info() == "[1]");
  CHECK(run(network, 4) == 8);
}

TEST_CASE("a packer refuses a packed file whose model is empty") {
  const std::filesystem::path path = temporary_path();
  lite::ModelPacker(std::vector<uint8_t>{0xa5}, path).pack_model();
  std::ifstream stream(path, std::ios::binary);
  std::vector<uint8_t> file(std::istreambuf_iterator<char>(stream), {});
  std::filesystem::remove(path);
  const std::array<uint8_t, 5> size_and_model = {1, 0, 0, 0, 0xa5};
  const auto size =
      std::search(file.begin(), file.end(), size_and_model.begin(), size_and_model.end());
  REQUIRE(size != file.end());
  *size = 0;
  CHECK_THROWS_WITH(lite::ModelPacker(file, path).pack_model(), Contains("is empty"));
  CHECK_FALSE(std::filesystem::exists(path));
}

TEST_CASE("a LiteAny gives its value back only as its own type") {
  const lite::LiteAny any = uint32_t{7};
  CHECK(any.safe_cast<uint32_t>() == 7);
  CHECK_FALSE(any.try_cast<int32_t>());
  CHECK_THROWS(any.safe_cast<std::string>());
}
