/* For binaries built against MegEngine Lite 1.7 to 1.10, whose LiteConfig ends after `options`.
   Four functions take it by value. They are defined here, and the dynamic linker finds all the
   others in the real library, on which this one depends. */

/* Moves the header's declarations, which have the long config, out of the way. */
#define LITE_make_network long_make_network
#define LITE_make_network_config long_make_network_config
#define LITE_get_model_io_info_by_path long_get_model_io_info_by_path
#define LITE_get_model_io_info_by_memory long_get_model_io_info_by_memory
#include "lite-c/src/config_by_pointer.h"
#undef LITE_make_network
#undef LITE_make_network_config
#undef LITE_get_model_io_info_by_path
#undef LITE_get_model_io_info_by_memory

typedef struct {
  int has_compression;
  int device_id;
  LiteDeviceType device_type;
  LiteBackend backend;
  const char* bare_model_cryption_name;
  LiteOptions options;
} ShortConfig;

static LiteConfig lengthen(const ShortConfig* config) {
  return (LiteConfig){.has_compression = config->has_compression,
                      .device_id = config->device_id,
                      .device_type = config->device_type,
                      .backend = config->backend,
                      .bare_model_cryption_name = config->bare_model_cryption_name,
                      .options = config->options};
}

LITE_API int LITE_make_network(LiteNetwork* network, ShortConfig config, LiteNetworkIO io) {
  const LiteConfig full = lengthen(&config);
  return wrenlite_shim_make_network(network, &full, &io);
}

LITE_API int LITE_make_network_config(LiteNetwork* network, ShortConfig config) {
  const LiteConfig full = lengthen(&config);
  return wrenlite_shim_make_network(network, &full, &(LiteNetworkIO){0});
}

LITE_API int LITE_get_model_io_info_by_path(const char* path, ShortConfig config,
                                            LiteNetworkIO* io) {
  const LiteConfig full = lengthen(&config);
  return wrenlite_shim_io_info_by_path(path, &full, io);
}

LITE_API int LITE_get_model_io_info_by_memory(const void* model, size_t size, ShortConfig config,
                                              LiteNetworkIO* io) {
  const LiteConfig full = lengthen(&config);
  return wrenlite_shim_io_info_by_memory(model, size, &full, io);
}
