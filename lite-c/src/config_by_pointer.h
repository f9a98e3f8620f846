/* The functions that take a LiteConfig by value, under names of our own and with pointers. They are
   exported for the 1.8 shim, which defines the public names itself and so cannot call them. */
#ifndef WRENLITE_CONFIG_BY_POINTER_H
#define WRENLITE_CONFIG_BY_POINTER_H

#include "lite-c/network_c.h"

#ifdef __cplusplus
extern "C" {
#endif

LITE_API int wrenlite_shim_make_network(LiteNetwork* network, const LiteConfig* config,
                                        const LiteNetworkIO* io);
LITE_API int wrenlite_shim_io_info_by_path(const char* path, const LiteConfig* config,
                                           LiteNetworkIO* io);
LITE_API int wrenlite_shim_io_info_by_memory(const void* model, size_t size,
                                             const LiteConfig* config, LiteNetworkIO* io);

#ifdef __cplusplus
}
#endif

#endif
