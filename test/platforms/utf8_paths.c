/* Passes UTF-8 paths to each part of the C API that opens a file, from a program whose own code
   page is a legacy one. FOLDER holds DENSE of tiny_models.py, with external data. Prints its
   results. */
#include <stdio.h>
#include <stdlib.h>

#include "lite-c/wrenlite_c.h"

#define FOLDER "é модель 🐦/"

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "failed: %s\n", LITE_get_last_error());
  exit(EXIT_FAILURE);
}

static void run(WrenliteModel model) {
  float row[3] = {1, 2, 0};
  const WrenliteArray x = {.data = row, .data_type = LITE_FLOAT, .rank = 2, .shape = {1, 3}};
  WrenliteArray y;
  check(wrenlite_run(model, &x, 1, &y, 1));
  printf("%g %g\n", ((float*)y.data)[0], ((float*)y.data)[1]);
  wrenlite_free(y.data);
}

static void open_run_and_save(void) {
  const WrenliteSettings threads = {.threads = 2};
  WrenliteModel model;
  check(wrenlite_open(FOLDER "模型.onnx", &threads, &model));
  check(wrenlite_profile_to(model, FOLDER "профиль.json"));
  run(model);
  for (int time = 0; time < 2; ++time)
    check(wrenlite_save(model, FOLDER "模型.wren", NULL, NULL, 0, NULL));
  check(wrenlite_close(model));

  const WrenliteSettings mapped = {.in_place = 1};
  check(wrenlite_open(FOLDER "模型.wren", &mapped, &model));
  run(model);
  check(wrenlite_close(model));
}

static void open_from_memory(void) {
  static char bytes[4096];
  FILE* file = fopen("copy.onnx", "rb");
  check(file == NULL);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  check(fclose(file));
  WrenliteModel model;
  check(wrenlite_open_memory_in(bytes, size, FOLDER, NULL, &model));
  run(model);
  check(wrenlite_close(model));
}

static void dump(void) {
  LiteNetwork network;
  LiteTensor x;
  LiteLayout layout = default_layout; /* data, which a DLL exports in another way than functions */
  layout.ndim = 2;
  layout.shapes[0] = 1;
  layout.shapes[1] = 3;
  check(LITE_set_persistent_cache(FOLDER "кэш", 0));
  check(LITE_make_default_network(&network));
  check(LITE_load_model_from_path(network, FOLDER "模型.wren"));
  check(LITE_enable_io_txt_dump(network, FOLDER "値.txt"));
  check(LITE_enable_io_bin_dump(network, FOLDER "値"));
  check(LITE_get_io_tensor(network, "x", LITE_INPUT, &x));
  check(LITE_set_tensor_layout(x, layout) || LITE_tensor_fill_zero(x));
  check(LITE_forward(network) || LITE_wait(network));
  check(LITE_destroy_network(network));
  check(LITE_dump_persistent_cache(FOLDER "кэш"));
}

int main(void) {
  open_run_and_save();
  open_from_memory();
  dump();
  const char* const bad_paths[] = {FOLDER "缺.onnx", "caf\xe9.onnx"};
  for (int i = 0; i < 2; ++i) {
    WrenliteModel model;
    check(wrenlite_open(bad_paths[i], NULL, &model) == 0);
    puts(LITE_get_last_error());
  }
  return EXIT_SUCCESS;
}
