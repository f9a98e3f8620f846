// Changes a file at a known moment of its load. test/reliability/test_model_files.py races with it.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>

#include "formats/import.h"
#include "formats/onnx/external_data.h"
#include "formats/wren/save.h"
#include "test/support/graphs.h"
#include "test/support/wren_versions.h"
#include "test/wren/folder.h"

namespace wrenlite::formats {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace test;

constexpr int64_t kCount = 100000;

void write_in_place(const fs::path& path, Bytes bytes) {
  std::ofstream(path, std::ios::app).close();
  std::ofstream(path, std::ios::in | std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

/// Without checksums, which would notice a mixture by themselves.
void write_model(const fs::path& path, float weight) {
  Builder b;
  b.output("y", b.constant(Tensor::of({kCount}, Floats(kCount, weight))));
  std::vector<std::byte> file = wren::to_bytes(b.finish());
  remove_checksums(file);
  write_in_place(path, file);
}

Floats load_while(const fs::path& path, FunctionRef<void()> change) {
  const Graph graph =
      import_file(path, FileAccess::read, {}, [&](Bytes bytes, const ImportOptions& options) {
        change();
        return import_model(bytes, options);
      });
  return floats(graph.constant(graph.outputs[0].value));
}

TEST_CASE("a file that is written to during its load is refused") {
  const Folder folder;
  const fs::path path = folder.path / "model";
  write_model(path, 1);
  const fs::file_time_type written = fs::last_write_time(path);
  const int change = GENERATE(0, 1, 2);

  const auto load = [&] {
    return load_while(path, [&] {
      if (change == 0) return fs::resize_file(path, 20000);
      write_model(path, 2);
      if (change == 2) fs::last_write_time(path, written);  // as cp -p may
    });
  };

  CHECK_THROWS_WITH(load(), Contains("changed while it was in use"));
}

TEST_CASE("a write within the tick of the one before is noticed, though it leaves no new stamp") {
  const Folder folder;
  const fs::path path = folder.path / "file";
  std::array<std::byte, 64> contents{};
  write_in_place(path, contents);
  const int descriptor = open(path.c_str(), O_RDWR);
  // Writing to a page that is already dirty stands in for a kernel with coarse timestamps.
  auto* mapped = static_cast<uint8_t*>(mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, descriptor, 0));
  close(descriptor);
  const auto read_while_changing = [&] {
    // On a busy machine, the tick may be over before the file is opened.
    for (int attempt = 0; attempt < 100; ++attempt) {
      *mapped = 1;
      fs::last_write_time(path, fs::file_time_type::clock::now());
      InputFile file(path);
      file.read(0, contents);
      *mapped = 2;
      file.require_unchanged();
    }
  };

  CHECK_THROWS_WITH(read_while_changing(), Contains("changed while it was in use"));
  munmap(mapped, 1);
}

TEST_CASE("a file that is replaced by renaming during its load gives the old model") {
  const Folder folder;
  write_model(folder.path / "model", 1);
  write_model(folder.path / "new", 2);

  const Floats weights = load_while(
      folder.path / "model", [&] { fs::rename(folder.path / "new", folder.path / "model"); });

  CHECK((weights == Floats(kCount, 1)));
}

TEST_CASE("external data is refused if it, or its model, is replaced during the load") {
  const Folder folder;
  for (const char* name : {"model", "first", "second", "new"}) write_model(folder.path / name, 1);
  ModelFile model(folder.path / "model", FileAccess::read);
  const ImportOptions options{.path = folder.path / "model", .file = &model};
  onnx::ExternalData data;
  for (const char* name : {"first", "second"})
    data.load({.external_data = {{"location", name}}}, {DType::u8, {64}}, options);
  data.require_unchanged();

  fs::rename(folder.path / "new", folder.path / GENERATE("model", "first", "second"));

  CHECK_THROWS_WITH(data.require_unchanged(), Contains("changed while it was in use"));
}

}  // namespace
}  // namespace wrenlite::formats
