/* Runs a model once, on two threads. Each input and output is a file named by its index, which
   holds a LiteLayout and then the elements. Usage: run_model MODEL FOLDER */
#include <stdio.h>
#include <stdlib.h>

#include "lite-c/global_c.h"

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "failed: %s\n", LITE_get_last_error());
  exit(EXIT_FAILURE);
}

static void transfer(LiteNetwork network, LiteTensorPhase phase, size_t index, const char* folder) {
  const int is_input = phase == LITE_INPUT;
  char path[4096];
  snprintf(path, sizeof path, "%s/%s%zu", folder, is_input ? "input" : "output", index);
  FILE* file = fopen(path, is_input ? "rb" : "wb");
  check(file == NULL);

  const char* name;
  LiteTensor tensor;
  LiteLayout layout;
  check((is_input ? LITE_get_input_name : LITE_get_output_name)(network, index, &name));
  check(LITE_get_io_tensor(network, name, phase, &tensor));
  if (is_input) {
    check(fread(&layout, sizeof layout, 1, file) != 1 || LITE_set_tensor_layout(tensor, layout));
  } else {
    check(LITE_get_tensor_layout(tensor, &layout) || fwrite(&layout, sizeof layout, 1, file) != 1);
  }

  size_t bytes;
  void* elements;
  check(LITE_get_tensor_total_size_in_byte(tensor, &bytes));
  check(LITE_get_tensor_memory(tensor, &elements));
  check((is_input ? fread(elements, 1, bytes, file) : fwrite(elements, 1, bytes, file)) != bytes);
  check(fclose(file));
}

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  LiteNetwork network;
  size_t inputs, outputs;
  check(LITE_make_default_network(&network));
  check(LITE_set_cpu_threads_number(network, 2));
  check(LITE_load_model_from_path(network, argv[1]));
  check(LITE_get_all_input_name(network, &inputs, NULL));
  check(LITE_get_all_output_name(network, &outputs, NULL));
  for (size_t i = 0; i < inputs; ++i) transfer(network, LITE_INPUT, i, argv[2]);
  check(LITE_forward(network));
  check(LITE_wait(network));
  for (size_t i = 0; i < outputs; ++i) transfer(network, LITE_OUTPUT, i, argv[2]);
  check(LITE_destroy_network(network));
  return EXIT_SUCCESS;
}
