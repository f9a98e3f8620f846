/* Feeds a stream of frames to a model of one float input. The network's own thread takes each
   result and starts the next frame, so the main thread is free. Usage: example_asynchronous MODEL
 */
#include <stdio.h>
#include <stdlib.h>

#include "lite-c/global_c.h"

enum { kFrames = 3 };

typedef struct {
  LiteNetwork network;
  LiteTensor input;
  LiteTensor output;
  int frame;
  int failed;
} Stream;

static int start_frame(Stream* stream) {
  void* memory;
  size_t bytes;
  if (LITE_get_tensor_memory(stream->input, &memory) ||
      LITE_get_tensor_total_size_in_byte(stream->input, &bytes)) {
    return -1;
  }
  for (size_t i = 0; i < bytes / sizeof(float); ++i) ((float*)memory)[i] = (float)stream->frame;
  return LITE_forward(stream->network);
}

static int on_run_ended(void* user_data) {
  Stream* stream = user_data;
  void* result;
  /* LITE_wait does not block here. It tells whether the run succeeded. */
  stream->failed = LITE_wait(stream->network) || LITE_get_tensor_memory(stream->output, &result);
  if (stream->failed) return -1;
  printf("frame %d: %g\n", stream->frame, *(float*)result);
  if (++stream->frame < kFrames) stream->failed = start_frame(stream);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  Stream stream = {0};
  const char *input, *output;
  const int failed = LITE_make_default_network(&stream.network) ||
                     LITE_load_model_from_path(stream.network, argv[1]) ||
                     LITE_get_input_name(stream.network, 0, &input) ||
                     LITE_get_output_name(stream.network, 0, &output) ||
                     LITE_get_io_tensor(stream.network, input, LITE_INPUT, &stream.input) ||
                     LITE_get_io_tensor(stream.network, output, LITE_OUTPUT, &stream.output) ||
                     LITE_set_async_callback_with_userdata(stream.network, on_run_ended, &stream) ||
                     start_frame(&stream) ||
                     /* Returns once no callback has started another run. */
                     LITE_wait(stream.network) || stream.failed;
  if (failed) fprintf(stderr, "%s\n", LITE_get_last_error());
  LITE_destroy_network(stream.network);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
