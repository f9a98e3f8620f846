/* Runs a model of one float input on the program's own memory, at two batch sizes.
   Usage: example_own_buffers MODEL */
#include <stdio.h>
#include <stdlib.h>

#include "lite-c/global_c.h"

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", LITE_get_last_error());
  exit(EXIT_FAILURE);
}

static size_t count_elements(const LiteLayout* layout) {
  size_t count = 1;
  for (size_t axis = 0; axis < layout->ndim; ++axis) count *= layout->shapes[axis];
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  LiteNetwork network;
  check(LITE_make_default_network(&network));
  check(LITE_set_cpu_threads_number(network, 2));
  check(LITE_load_model_from_path(network, argv[1]));

  const char* name;
  LiteTensor input, output;
  check(LITE_get_input_name(network, 0, &name));
  check(LITE_get_io_tensor(network, name, LITE_INPUT, &input));
  check(LITE_get_output_name(network, 0, &name));
  check(LITE_get_io_tensor(network, name, LITE_OUTPUT, &output));

  for (size_t batch = 1; batch <= 2; ++batch) {
    /* A new shape needs no reload. */
    LiteLayout layout;
    check(LITE_get_tensor_layout(input, &layout));
    layout.shapes[0] = batch;
    float* values = malloc(count_elements(&layout) * sizeof(float));
    if (values == NULL) return EXIT_FAILURE;
    for (size_t i = 0; i < count_elements(&layout); ++i) values[i] = (float)i;
    check(LITE_reset_tensor(input, layout, values));

    check(LITE_forward(network));
    check(LITE_wait(network));
    free(values);

    void* result;
    check(LITE_get_tensor_layout(output, &layout));
    check(LITE_get_tensor_memory(output, &result));
    for (size_t i = 0; i < count_elements(&layout); ++i) printf("%g ", ((float*)result)[i]);
    printf("\n");
  }
  check(LITE_destroy_network(network));
  return EXIT_SUCCESS;
}
