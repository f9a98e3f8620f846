/* A program as it was built against MegEngine Lite 1.8, with a LiteConfig of 104 bytes. It prints
   what each of the four functions that take one by value has understood. */
#include <stdio.h>

typedef struct {
  int has_compression, device_id, device_type, backend;
  const char* cipher;
  int options[20];
} Config;

typedef struct {
  const char* name;
  int is_host, io_type;
  size_t shapes[7], ndim;
  int data_type;
} Port;

typedef struct {
  Port *inputs, *outputs;
  size_t input_size, output_size;
} Ports;

int LITE_make_network(void** network, Config config, Ports ports);
int LITE_make_network_config(void** network, Config config);
int LITE_get_model_io_info_by_path(const char* path, Config config, Ports* ports);
int LITE_get_model_io_info_by_memory(const void* model, size_t size, Config config, Ports* ports);
int LITE_load_model_from_path(void* network, const char* path);
int LITE_get_device_id(void* network, int* id);
int LITE_get_io_tensor(void* network, const char* name, int phase, void** tensor);
int LITE_get_tensor_total_size_in_byte(void* tensor, size_t* size);
const char* LITE_get_last_error(void);

static int report(void* network, const char* path) {
  void* output;
  int id;
  size_t size;
  return LITE_load_model_from_path(network, path) || LITE_get_device_id(network, &id) ||
         LITE_get_io_tensor(network, "y", 0, &output) ||
         LITE_get_tensor_total_size_in_byte(output, &size) || printf("%d %zu\n", id, size) < 0;
}

int main(int argc, char** argv) {
  const char* path = argv[argc - 1];
  char model[4096];
  const size_t size = fread(model, 1, sizeof model, fopen(path, "rb"));
  const Config config = {.device_id = 3, .cipher = "RC4_default"};
  Port input = {.name = "x", .shapes = {5, 3}, .ndim = 2};
  /* Rust gives an empty vector the address 8. */
  const Ports ports = {&input, (Port*)8, 1, 0};
  void *first, *second;
  Ports by_path, by_memory;
  if (LITE_make_network(&first, config, ports) || report(first, path) ||
      LITE_make_network_config(&second, config) || report(second, path) ||
      LITE_get_model_io_info_by_path(path, config, &by_path) ||
      LITE_get_model_io_info_by_memory(model, size, config, &by_memory)) {
    return puts(LITE_get_last_error());
  }
  printf("%s %s\n", by_path.inputs->name, by_memory.outputs->name);
  return 0;
}
