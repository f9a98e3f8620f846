#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <cstring>
#include <fstream>

#include "formats/import.h"
#include "formats/wren/header.h"
#include "formats/wren/save.h"
#include "ops/control/control_flow.h"
#include "ops/control/if.h"
#include "test/support/graphs.h"
#include "test/support/random.h"
#include "test/support/wren_versions.h"
#include "test/wren/folder.h"
#include "test/wren/tape.h"

namespace wrenlite::formats::wren {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace test;
using File = std::vector<std::byte>;

/// y = the sum over three passes of relu(x * weights).
Graph small_model(float weight = 2) {
  Builder b;
  const Var x = b.input("x", {DType::f32, Shape{-1, 2}});
  const Var weights = b.constant(Tensor::of<float>({2}, {weight, 1}));
  b.name_value(weights, "weights");
  b.name_nodes("layer");
  LoopBuilder loop(b);
  loop.limit(b.constant(Tensor::scalar(3)));
  const Var inner_x = loop.fixed(x);
  loop.record(unary(UnaryFunction::relu, inner_x * loop.fixed(weights)), Record::sum);
  b.output("y", loop.finish().records[0], {.shape = Shape()});
  return b.finish();
}

Floats run(Graph graph) {
  return floats(session_of(std::move(graph)).run({Tensor::of<float>({1, 2}, {1, -1})})[0]);
}

File without_checksums(const Graph& graph) {
  File file = to_bytes(graph);
  remove_checksums(file);
  return file;
}

Header& header_of(File& file) { return *reinterpret_cast<Header*>(file.data()); }

void replace_text(File& file, std::string_view from, std::string_view to) {
  const size_t at = std::string_view(reinterpret_cast<char*>(file.data()), file.size()).find(from);
  REQUIRE(at != std::string_view::npos);
  std::memcpy(&file[at], to.data(), to.size());
}

TEST_CASE("names and declarations survive, and saving again gives the same bytes") {
  const File file = to_bytes(small_model());
  const Graph graph = import_model(file);

  CHECK(graph.inputs[0].name == "x");
  CHECK(graph.inputs[0].declared.dtype == DType::f32);
  CHECK(graph.inputs[0].declared.shape == Shape{-1, 2});
  CHECK_FALSE(graph.outputs[0].declared.dtype.has_value());
  CHECK(graph.outputs[0].declared.shape == Shape());
  CHECK(graph.nodes[0].name == "layer");
  CHECK(graph.values[graph.nodes[0].inputs.back()].name == "weights");
  CHECK(run(graph) == Floats{6, 0});
  CHECK(to_bytes(graph) == file);
}

TEST_CASE("weights stay in bytes that have an owner, unless those are misaligned") {
  const File file = to_bytes(small_model());
  const size_t shift = GENERATE(0, 1);
  auto memory = std::make_shared<Buffer>(file.size() + shift);
  const Bytes bytes(memory->data() + shift, file.size());
  std::memcpy(memory->data() + shift, file.data(), file.size());

  const Graph graph = import_model(bytes, {.owner = std::move(memory)});

  const auto* weights =
      static_cast<std::byte*>(graph.constant(graph.nodes[0].inputs.back()).data());
  CHECK((weights >= bytes.data() && weights < bytes.data() + bytes.size()) == (shift == 0));
  CHECK(reinterpret_cast<uintptr_t>(weights) % kAlignment == 0);
  CHECK(run(graph) == Floats{6, 0});
}

TEST_CASE("a tensor that is used twice is stored once") {
  const Tensor weights = Tensor::of({10000}, Floats(10000, 1));
  Builder b;
  b.output("y", b.input("x") * b.constant(weights) + b.constant(weights));

  CHECK(to_bytes(b.finish()).size() < 41000);
}

TEST_CASE("weights may lie beyond 4 GB") {
  // The file is sparse. Its first tensor is saved small, and then grown by hand.
  constexpr int64_t kSmall = int64_t{0x1234} * kAlignment;
  constexpr int64_t kLarge = int64_t{5} << 30;
  Builder b;
  b.output("large", b.constant(Tensor::of({kSmall}, std::vector<uint8_t>(kSmall))));
  b.output("last", b.constant(Tensor::of<float>({2}, {3, 4})));
  File file = without_checksums(b.finish());
  const auto as_text = [](const int64_t& word) {
    return std::string_view(reinterpret_cast<const char*>(&word), sizeof word);
  };
  for (int extent_and_offset = 0; extent_and_offset < 2; ++extent_and_offset) {
    replace_text(file, as_text(kSmall), as_text(kLarge));
  }
  header_of(file).file_bytes += kLarge - kSmall;
  const Folder folder;
  std::ofstream(folder.path / "large.wren", std::ios::binary)
      .write(reinterpret_cast<char*>(file.data()), std::ssize(file) - kAlignment - kSmall)
      .seekp(kLarge, std::ios::cur)
      .write(reinterpret_cast<char*>(&file[file.size() - kAlignment]), kAlignment);

  const Graph graph = load_model(folder.path / "large.wren", {}, FileAccess::map);

  CHECK(graph.constant(graph.outputs[0].value).shape() == Shape{kLarge});
  CHECK(floats(graph.constant(graph.outputs[1].value)) == Floats{3, 4});
}

TEST_CASE("saving over a loaded model keeps that model, a link to it and its permissions") {
  const Folder folder;
  const fs::path path = folder.path / "model.wren";
  save(small_model(2), path);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder.path / "link");
  const Graph loaded = load_model(path, {}, FileAccess::map);

  save(small_model(5), folder.path / "link");

  CHECK(run(loaded) == Floats{6, 0});
  CHECK(run(load_model(path)) == Floats{15, 0});
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(folder.size() == 2);
}

TEST_CASE("saving follows links to a file that is not there yet") {
  const Folder folder;
  fs::create_directory(folder.path / "inner");
  fs::create_symlink("inner/second", folder.path / "first");
  fs::create_symlink("../model.wren", folder.path / "inner/second");
  fs::create_symlink("loop", folder.path / "loop");

  save(small_model(5), folder.path / "first");

  CHECK(fs::is_symlink(folder.path / "first"));
  CHECK(run(load_model(folder.path / "model.wren")) == Floats{15, 0});
  CHECK_THROWS_WITH(save(small_model(), folder.path / "loop"), Contains("symbolic links"));
  CHECK(fs::is_symlink(folder.path / "loop"));
}

TEST_CASE("a save that fails leaves the old file whole") {
  const Folder folder;
  const fs::path path = folder.path / "model.wren";
  save(small_model(2), path);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full_disk{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);

  std::string message;
  setrlimit(RLIMIT_FSIZE, &full_disk);
  try {
    save(small_model(5), path);
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);

  CHECK_THAT(message, Contains("model.wren': File too large"));
  CHECK(run(load_model(path)) == Floats{6, 0});
  CHECK(folder.size() == 1);
  CHECK_THROWS_WITH(save(small_model(), folder.path), Contains("not a regular file"));
  CHECK_THROWS_WITH(save(small_model(), folder.path / "no" / "x"), Contains("No such file"));
}

TEST_CASE("what only a newer version knows is refused as such") {
  File file = without_checksums(small_model());
  std::string cause;
  SECTION("a version") {
    header_of(file).version = 3;
    cause = "format version 3";
  }
  SECTION("an operator") {
    replace_text(file, "Unary", "Unarz");
    cause = "operator 'Unarz'";
  }
  SECTION("an enum's value") {
    replace_text(file, "relu", "selu");
    cause = "value 'selu'";
  }
  SECTION("an element type") {
    replace_text(file, "i32", "i33");
    cause = "value 'i33'";
  }
  CHECK_THROWS_WITH(import_model(file), Contains(cause) && Contains("a newer version of Wrenlite"));
}

/// Stores attributes as one type, and reads them as another.
template <class To, class From>
To convert(From from) {
  Tape tape;
  transfer(tape, from);
  tape.rewind();
  To to{};
  transfer(tape, to);
  return to;
}

struct Today {
  enum class Mode : uint8_t { fast, exact };
  struct Inner {
    std::optional<float> limit;
  } inner;
  Mode mode = Mode::fast;
};

struct Tomorrow {
  enum class Mode : uint8_t { lazy, fast, eager, exact };
  struct Inner {
    std::optional<float> limit;
    int64_t added = 7;
  } inner;
  Mode mode = Mode::lazy;
  std::vector<bool> added = {true};
};

TEST_CASE("a later release can append attributes and insert enum values") {
  const auto later = convert<Tomorrow>(Today{{0.5F}, Today::Mode::exact});

  CHECK(later.inner.limit == 0.5F);
  CHECK(later.inner.added == 7);
  CHECK(later.mode == Tomorrow::Mode::exact);
  CHECK(later.added == std::vector{true});
  CHECK_THROWS_WITH(convert<Today>(later), Contains("a newer version of Wrenlite"));
  CHECK_THROWS_WITH(convert<bool>(int64_t{2}), Contains("out of range"));
}

TEST_CASE("subgraphs nest up to the limit") {
  const auto nested = [](int depth) {
    Builder leaf;
    leaf.output("", leaf.input(""));
    const Subgraph identity = leaf.finish_shared();
    Subgraph graph = identity;
    for (int i = 0; i < depth; ++i) {
      Builder b;
      const Var x = b.input("");
      b.output("", b.add(ops::If{graph, identity}, {b.constant(Tensor::scalar(true)), x}));
      graph = b.finish_shared();
    }
    return to_bytes(*graph);
  };

  CHECK(run(import_model(nested(kMaxNesting))) == Floats{1, -1});
  CHECK_THROWS_WITH(nested(kMaxNesting + 1), Contains("nest more than 100 deep"));
}

TEST_CASE("a file that is cut short is refused") {
  const File file = GENERATE(to_bytes(small_model()), without_checksums(small_model()));
  for (size_t size = kMagic.size(); size < file.size(); size += 7) {
    CHECK_THROWS_WITH(import_model(Bytes(file).first(size)), Contains("cut short"));
  }
}

TEST_CASE("no flipped bit and no run of zeros goes unnoticed") {
  const File file = to_bytes(small_model());
  const auto require_refused = [&](const File& damaged) {
    if (damaged != file) REQUIRE_THROWS_AS(import_model(damaged), Error);
  };
  for (size_t at = 0; at < file.size(); ++at) {
    INFO("at byte " << at);
    for (int bit = 0; bit < 8; ++bit) {
      File damaged = file;
      damaged[at] ^= std::byte(1 << bit);
      require_refused(damaged);
    }
    for (const size_t zeros : {8, 16, 64, 10000}) {
      File damaged = file;
      std::memset(&damaged[at], 0, std::min(zeros, file.size() - at));
      require_refused(damaged);
    }
  }

  File downgraded = file;
  header_of(downgraded).version = 1;
  require_refused(downgraded);
  header_of(downgraded).weights_checksum = header_of(downgraded).structure_checksum = 0;
  require_refused(downgraded);
}

TEST_CASE("a damaged file without checksums is refused or can be planned") {
  const File file = without_checksums(small_model());
  int refused = 0;
  const auto structure_end = static_cast<int64_t>(file.size() - 2 * kAlignment);
  for_random_cases(3000, [&](Random& random) {
    File damaged = file;
    damaged[random.between(0, structure_end - 1)] ^= std::byte(1 << random.between(0, 7));
    try {
      session_of(import_model(damaged)).infer_outputs(std::vector{TensorType{DType::f32, {1, 2}}});
    } catch (const Error&) {
      ++refused;
    }
  });
  CHECK(refused > 1500);
}

}  // namespace
}  // namespace wrenlite::formats::wren
