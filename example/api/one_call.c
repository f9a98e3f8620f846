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
  const WrenliteSettings settings = {.threads = 2, .timeout = 10};
  WrenliteModel model;
  if (wrenlite_open(argv[1], &settings, &model)) return fail();

  float rows[2][3] = {{0, 1, 2}, {3, 4, 5}};
  const WrenliteArray input = {.data = rows, .data_type = LITE_FLOAT, .rank = 2, .shape = {2, 3}};
  float elements[64];
  WrenliteOutput output = {.index = 0, .memory = elements, .capacity = sizeof elements};
  if (wrenlite_run_into(model, &input, 1, &output, 1, NULL)) return fail();

  /* The run has shown that there is just one input. */
  WrenlitePort port;
  if (wrenlite_get_inputs(model, NULL, &port)) return fail();
  printf("%s:", port.name);
  for (int axis = 0; axis < port.rank; ++axis) {
    if (port.axis_names[axis] != NULL) {
      printf(" %s", port.axis_names[axis]);
    } else {
      printf(" %lld", (long long)port.shape[axis]);
    }
  }
  printf("\n");
  wrenlite_close(model);

  int64_t count = output.result.data_type == LITE_FLOAT ? 1 : 0;
  for (int axis = 0; axis < output.result.rank; ++axis) count *= output.result.shape[axis];
  for (int64_t i = 0; i < count; ++i) printf("%g ", elements[i]);
  printf("\n");
  return EXIT_SUCCESS;
}
