// The files that a network writes.
#include "lite-c/network_c.h"
#include "lite-c/src/guard.h"
#include "lite-c/src/handles.h"
#include "lite-c/wrenlite_c.h"
#include "lite/src/network_core.h"
#include "lite/src/prepack.h"

using namespace wrenlite::c;
using lite::Runtime;

int LITE_enable_profile_performance(LiteNetwork network, const char* path) {
  return guard_writing(
      [&] { network_of(network)->enable_profile_performance(not_null(path, "the path")); });
}

int LITE_enable_io_txt_dump(LiteNetwork network, const char* path) {
  return guard_writing(
      [&] { Runtime::enable_io_txt_dump(network_of(network), not_null(path, "the path")); });
}

int LITE_enable_io_bin_dump(LiteNetwork network, const char* folder) {
  return guard_writing(
      [&] { Runtime::enable_io_bin_dump(network_of(network), not_null(folder, "the folder")); });
}

int LITE_get_static_memory_alloc_info(LiteNetwork network, const char* folder) {
  return guard_writing(
      [&] { network_of(network)->get_static_memory_alloc_info(not_null(folder, "the folder")); });
}

int LITE_dump_layout_transform_model(LiteNetwork network, const char* path) {
  return guard_writing([&] {
    Runtime::dump_layout_transform_model(network_of(network), not_null(path, "the path"));
  });
}

int wrenlite_save_prepacked(LiteNetwork network, const char* path, const char* instruction_sets) {
  return guard_writing([&] {
    wrenlite::save_prepacked(wrenlite::NetworkCore::of(network_of(network)),
                             not_null(path, "the path"),
                             not_null(instruction_sets, "the list of instruction sets"));
  });
}
