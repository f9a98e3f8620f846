/* The whole C API. Each function that returns int gives 0, or -1 with the cause in
   LITE_get_last_error(). */
#ifndef WRENLITE_GLOBAL_C_H
#define WRENLITE_GLOBAL_C_H

#include "network_c.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of MegEngine Lite whose interface this is. */
LITE_API int LITE_get_version(int* major, int* minor, int* patch);

/* The latest error of this thread or, if it has had none, of any thread. The text is UTF-8, never
   null, and valid until this thread's next call. Success does not clear it. */
LITE_API const char* LITE_get_last_error(void);
LITE_API ErrorCode LITE_get_last_error_code(void);
LITE_API void LITE_clear_last_error(void);

/* Lines at this level or above go to stderr. It starts at ERROR. */
LITE_API int LITE_set_log_level(LiteLogLevel level);
LITE_API int LITE_get_log_level(LiteLogLevel* level);

/* For LITE_CPU, the number of cores. */
LITE_API int LITE_get_device_count(LiteDeviceType device_type, size_t* count);
/* Frees the plans and working memory of every network that is not running. */
LITE_API int LITE_try_coalesce_all_free_memory(void);

/* Called with a null `output` to return the plain size, then again to write that many bytes. */
typedef size_t (*LiteDecryptionFunc)(const void* input, size_t input_size, const uint8_t* key,
                                     size_t key_size, const void* output);

/* Fails if the name is taken. */
LITE_API int LITE_register_decryption_and_key(const char* name, LiteDecryptionFunc decrypt,
                                              const uint8_t* key, size_t key_size);
/* A null function or an empty key leaves that part as it is. Fails if the name is unknown. */
LITE_API int LITE_update_decryption_or_key(const char* name, LiteDecryptionFunc decrypt,
                                           const uint8_t* key, size_t key_size);

/* Reads the info of a packed model. The other arguments hold the network's settings, for it to
   change; what it points them to must outlast the call. A negative result refuses the model. */
typedef int (*LiteParseInfoFunc)(const void* info, size_t info_size, const char* model_name,
                                 LiteConfig* config, LiteNetworkIO* io, int* device_id,
                                 size_t* threads, int* is_inplace, int* use_tensorrt);

/* Fails if the name is taken. */
LITE_API int LITE_register_parse_info_func(const char* name, LiteParseInfoFunc parse);

/* Reads the choices that LITE_ALGO_PROFILE made earlier; a missing or damaged file has none. With
   `always_sync`, each new choice is written to the file at once. */
LITE_API int LITE_set_persistent_cache(const char* path, int always_sync);
/* Adds the choices of this process to the file. */
LITE_API int LITE_dump_persistent_cache(const char* path);

/* These are for vendors' hardware, and fail with "not supported". */
LITE_API int LITE_set_loader_lib_path(const char* path);
LITE_API int LITE_set_tensor_rt_cache(const char* path);
LITE_API int LITE_dump_tensor_rt_cache(void);
LITE_API int LITE_register_memory_pair(void* virtual_address, void* physical_address, size_t length,
                                       LiteDeviceType device, LiteBackend backend);
LITE_API int LITE_clear_memory_pair(void* virtual_address, void* physical_address,
                                    LiteDeviceType device, LiteBackend backend);
LITE_API int LITE_lookup_physic_ptr(void* virtual_address, void** physical_address,
                                    LiteDeviceType device, LiteBackend backend);

#ifdef __cplusplus
}
#endif

#endif
