/* Supplies an operator of its own, and runs a model that uses it on three floats.
   Usage: example_custom_operator MODEL */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lite-c/wrenlite_c.h"

static int infer_scale(WrenliteOperatorCall* call) {
  if (call->input_count != 1 || call->output_count != 1 || call->inputs[0].rank < 0 ||
      call->inputs[0].data_type != LITE_FLOAT) {
    return wrenlite_fail_operator(call, "it takes one float32 tensor, and gives one");
  }
  call->outputs[0] = call->inputs[0];
  return 0;
}

static int compute_scale(WrenliteOperatorCall* call) {
  float factor = 1;
  for (size_t i = 0; i < call->attribute_count; ++i) {
    const WrenliteAttribute* attribute = &call->attributes[i];
    if (strcmp(attribute->name, "factor") != 0 || attribute->kind != WRENLITE_ATTRIBUTE_FLOAT)
      return wrenlite_fail_operator(call, "its only attribute is the float 'factor'");
    factor = *(const float*)attribute->numbers.data;
  }
  if (wrenlite_open_output(call, 0)) return -1;

  const WrenliteArray* x = &call->inputs[0];
  int64_t count = 1;
  for (int axis = 0; axis < x->rank; ++axis) count *= x->shape[axis];
  float* y = call->outputs[0].data;
  for (int64_t i = 0; i < count; ++i) y[i] = factor * ((const float*)x->data)[i];
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  const WrenliteOperator scale = {
      .name = "com.example.Scale", .infer = infer_scale, .compute = compute_scale};
  float x[3] = {1, 2, 3};
  float y[3];
  const WrenliteArray input = {.data = x, .data_type = LITE_FLOAT, .rank = 1, .shape = {3}};
  WrenliteOutput output = {.memory = y, .capacity = sizeof y};
  WrenliteModel model;
  if (wrenlite_register_operator(&scale) || wrenlite_open(argv[1], NULL, &model) ||
      wrenlite_run_into(model, &input, 1, &output, 1, NULL)) {
    fprintf(stderr, "%s\n", LITE_get_last_error());
    return EXIT_FAILURE;
  }
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return wrenlite_close(model);
}
