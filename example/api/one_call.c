/* Describes a model's input, and runs it in one call on two rows of three floats.
   Usage: example_one_call MODEL */
#include <stdio.h>
#include <stdlib.h>

#include "lite-c/wrenlite_c.h"

static int fail(void) {
  fprintf(stderr, "%s\n", LITE_get_last_error());
  return EXIT_FAILURE;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  LiteNetwork network;
  if (LITE_make_default_network(&network) || LITE_load_model_from_path(network, argv[1])) {
    return fail();
  }

  float rows[2][3] = {{0, 1, 2}, {3, 4, 5}};
  const WrenliteArray input = {.data = rows, .data_type = LITE_FLOAT, .rank = 2, .shape = {2, 3}};
  WrenliteArray output;
  if (wrenlite_run(network, &input, 1, &output, 1)) return fail();

  /* The run has shown that there is just one input. */
  WrenlitePort port;
  if (wrenlite_get_inputs(network, NULL, &port)) return fail();
  printf("%s:", port.name);
  for (int axis = 0; axis < port.rank; ++axis) {
    if (port.axis_names[axis] != NULL) {
      printf(" %s", port.axis_names[axis]);
    } else {
      printf(" %lld", (long long)port.shape[axis]);
    }
  }
  printf("\n");
  LITE_destroy_network(network);

  /* The result is the caller's, and outlives the network. */
  int64_t count = output.data_type == LITE_FLOAT ? 1 : 0;
  for (int axis = 0; axis < output.rank; ++axis) count *= output.shape[axis];
  for (int64_t i = 0; i < count; ++i) printf("%g ", ((const float*)output.data)[i]);
  printf("\n");
  wrenlite_free(output.data);
  return EXIT_SUCCESS;
}
