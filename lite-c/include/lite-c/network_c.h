/* Networks. Each function returns 0, or -1 with the cause in LITE_get_last_error().
   docs/c-api.md has the rules on order, lifetimes and threads. */
#ifndef WRENLITE_NETWORK_C_H
#define WRENLITE_NETWORK_C_H

#include "tensor_c.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These tune MegEngine's own kernels. Only graph_opt_level has an effect. */
typedef struct {
  int weight_preprocess;
  int fuse_preprocess;
  int fake_next_exec;
  int var_sanity_check_first_run;
  int const_shape;
  int force_dynamic_alloc;
  int force_output_dynamic_alloc;
  int force_output_use_user_specified_memory;
  int no_profiling_on_shape_change;
  int jit_level;
  int comp_node_seq_record_level;
  /* 0 runs the graph as it is stored, without folding or fusion. */
  int graph_opt_level;
  int async_exec_level;
  int enable_nchw44;
  int enable_nchw44_dot;
  int enable_nchw88;
  int enable_nhwcd4;
  int enable_nchw4;
  int enable_nchw32;
  int enable_nchw64;
} LiteOptions;

/* Start from *default_config(). A string that is null or empty is not set. */
typedef struct LiteConfig {
  /* Whether the weights of a .mge file are compressed, which the file itself does not say. */
  int has_compression;
  int device_id;
  LiteDeviceType device_type;
  LiteBackend backend;
  /* The cipher of a model that is encrypted but not packed. */
  const char* bare_model_cryption_name;
  LiteOptions options;
  int auto_optimize_inference;
  /* An input that is given as one tensor per item of its batch. */
  const char* discrete_input_name;
} LiteConfig;

typedef struct LiteExtraConfig {
  /* Keeps a packed model's settings from replacing the caller's. */
  int disable_configure_by_model_info;
} LiteExtraConfig;

typedef struct {
  const char* name;
  int is_host;
  LiteIOType io_type;
  /* For an input: the layout that it starts with, in place of the model's. */
  LiteLayout config_layout;
} LiteIO;

/* Only inputs and outputs that need settings have to be listed. */
typedef struct {
  LiteIO* inputs;
  LiteIO* outputs;
  size_t input_size;
  size_t output_size;
} LiteNetworkIO;

extern LITE_API const LiteOptions default_option;
extern LITE_API const LiteIO default_io;
LITE_API LiteConfig* default_config(void);
LITE_API LiteNetworkIO* default_network_io(void);

typedef void* LiteNetwork;

typedef void* (*LiteAllocate)(LiteDeviceType device_type, int device_id, size_t size, size_t align);
typedef void (*LiteFree)(LiteDeviceType device_type, int device_id, void* memory);

/* What these callbacks return is ignored. */
typedef int (*LiteThreadAffinityCallback)(int thread_id);
typedef int (*LiteAsyncCallback)(void);
typedef int (*LiteAsyncCallbackWithData)(void* user_data);
typedef int (*LiteStartCallback)(const LiteIO* inputs, const LiteTensor* tensors, size_t count);
typedef int (*LiteStartCallbackWithData)(const LiteIO* inputs, const LiteTensor* tensors,
                                         size_t count, void* user_data);
typedef int (*LiteFinishCallback)(const LiteIO* outputs, const LiteTensor* tensors, size_t count);
typedef int (*LiteFinishCallbackWithData)(const LiteIO* outputs, const LiteTensor* tensors,
                                          size_t count, void* user_data);

/* ---- Life cycle ---- */

LITE_API int LITE_make_default_network(LiteNetwork* network);
LITE_API int LITE_make_network_config(LiteNetwork* network, LiteConfig config);
LITE_API int LITE_make_network(LiteNetwork* network, LiteConfig config, LiteNetworkIO io);
/* Waits for a run in flight. Does nothing to a network that is already destroyed. */
LITE_API int LITE_destroy_network(LiteNetwork network);

/* ---- Before loading ---- */

/* The count includes the thread that drives the run. */
LITE_API int LITE_set_cpu_threads_number(LiteNetwork network, size_t threads);
/* Makes LITE_forward do the work itself, on the caller's thread. */
LITE_API int LITE_set_cpu_inplace_mode(LiteNetwork network);
LITE_API int LITE_set_device_id(LiteNetwork network, int device_id);
LITE_API int LITE_set_stream_id(LiteNetwork network, int stream_id);
LITE_API int LITE_extra_configure(LiteNetwork network, LiteExtraConfig config);
/* For working memory, inputs and outputs, but not weights. */
LITE_API int LITE_set_memory_allocator(LiteNetwork network, LiteAllocate allocate,
                                       LiteFree release);
/* `network` will use the working memory of `source`. The two take turns to run. */
LITE_API int LITE_share_runtime_memroy(LiteNetwork network, LiteNetwork source);
/* Layouts are always chosen for the whole graph, so this only checks its argument. */
LITE_API int LITE_enable_global_layout_transform(LiteNetwork network);
/* Not supported. */
LITE_API int LITE_use_tensorrt(LiteNetwork network);

/* ---- Loading. The format is told from the bytes. ---- */

LITE_API int LITE_load_model_from_path(LiteNetwork network, const char* path);
/* The memory is not needed once this returns. */
LITE_API int LITE_load_model_from_mem(LiteNetwork network, void* model, size_t size);
/* Loads `network` with the model of `source`, without a second copy of the weights. */
LITE_API int LITE_shared_weight_with_network(LiteNetwork network, LiteNetwork source);

/* ---- After loading. Names and tensors belong to the network. ---- */

LITE_API int LITE_get_io_tensor(LiteNetwork network, const char* name, LiteTensorPhase phase,
                                LiteTensor* tensor);
/* A piece of LiteConfig.discrete_input_name. */
LITE_API int LITE_get_discrete_tensor(LiteNetwork network, const char* name, size_t index,
                                      LiteTensorPhase phase, LiteTensor* tensor);
LITE_API int LITE_get_input_name(LiteNetwork network, size_t index, const char** name);
LITE_API int LITE_get_output_name(LiteNetwork network, size_t index, const char** name);
/* Either pointer may be null: ask for the count first, then pass an array of that many names. */
LITE_API int LITE_get_all_input_name(LiteNetwork network, size_t* count, const char** names);
LITE_API int LITE_get_all_output_name(LiteNetwork network, size_t* count, const char** names);

/* Checks the inputs and starts a run, which reads them in place until it ends. */
LITE_API int LITE_forward(LiteNetwork network);
/* Blocks until the run has ended, and fails if it did. */
LITE_API int LITE_wait(LiteNetwork network);

/* Calls `callback` once on each of the network's threads. */
LITE_API int LITE_set_runtime_thread_affinity(LiteNetwork network,
                                              LiteThreadAffinityCallback callback);
/* Writes a description of the planned working memory into `folder`. */
LITE_API int LITE_get_static_memory_alloc_info(LiteNetwork network, const char* folder);
/* Saves the optimised model as a .wren file. */
LITE_API int LITE_dump_layout_transform_model(LiteNetwork network, const char* path);

/* ---- At any time ---- */

LITE_API int LITE_get_cpu_threads_number(LiteNetwork network, size_t* threads);
LITE_API int LITE_is_cpu_inplace_mode(LiteNetwork network, int* is_inplace);
LITE_API int LITE_get_device_type(LiteNetwork network, LiteDeviceType* device_type);
LITE_API int LITE_get_device_id(LiteNetwork network, int* device_id);
LITE_API int LITE_get_stream_id(LiteNetwork network, int* stream_id);
/* The `extra_info` of a packed model. */
LITE_API int LITE_get_model_extra_info(LiteNetwork network, const char** info, int* size);

/* Called by LITE_forward, before it looks at the inputs. */
LITE_API int LITE_set_start_callback(LiteNetwork network, LiteStartCallback callback);
LITE_API int LITE_set_start_callback_with_userdata(LiteNetwork network,
                                                   LiteStartCallbackWithData callback,
                                                   void* user_data);
/* Called once after each run that succeeds: by LITE_wait, or after the asynchronous callback. */
LITE_API int LITE_set_finish_callback(LiteNetwork network, LiteFinishCallback callback);
LITE_API int LITE_set_finish_callback_with_userdata(LiteNetwork network,
                                                    LiteFinishCallbackWithData callback,
                                                    void* user_data);
/* Called on the network's own thread at the end of each run. LITE_wait, which does not block there,
   tells whether the run succeeded. */
LITE_API int LITE_set_async_callback(LiteNetwork network, LiteAsyncCallback callback);
LITE_API int LITE_set_async_callback_with_userdata(LiteNetwork network,
                                                   LiteAsyncCallbackWithData callback,
                                                   void* user_data);

/* LITE_ALGO_PROFILE times the algorithms that the cache has no choice for. Together with
   LITE_ALGO_HEURISTIC it only reads the cache. */
LITE_API int LITE_set_network_algo_policy(LiteNetwork network, LiteAlgoSelectStrategy strategy);
/* These two have no effect. */
LITE_API int LITE_set_network_algo_fastrun_config(LiteNetwork network,
                                                  unsigned int shared_batch_size,
                                                  int binary_equal_between_batch);
LITE_API int LITE_set_network_algo_workspace_limit(LiteNetwork network, size_t bytes);

/* Each run then writes the time of each of its steps to this JSON file. */
LITE_API int LITE_enable_profile_performance(LiteNetwork network, const char* path);
/* Each run then appends a summary of each value that it computes to this file. */
LITE_API int LITE_enable_io_txt_dump(LiteNetwork network, const char* path);
/* Each run then writes each value that it computes to a file in this folder. */
LITE_API int LITE_enable_io_bin_dump(LiteNetwork network, const char* folder);

/* ---- Without a network ---- */

/* The names and layouts that a network would have after loading this model. The arrays belong to
   the library and last as long as the process. */
LITE_API int LITE_get_model_io_info_by_path(const char* path, LiteConfig config, LiteNetworkIO* io);
LITE_API int LITE_get_model_io_info_by_memory(const void* model, size_t size, LiteConfig config,
                                              LiteNetworkIO* io);

#ifdef __cplusplus
}
#endif

#endif
