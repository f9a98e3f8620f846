// Networks of the C++ API. docs/c-api.md has the rules on order, lifetimes and threads.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "macro.h"
#include "tensor.h"

namespace wrenlite {
class NetworkCore;
}

namespace lite {

inline LiteAlgoSelectStrategy operator|(LiteAlgoSelectStrategy a, LiteAlgoSelectStrategy b) {
  return static_cast<LiteAlgoSelectStrategy>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

/// Most of these tune MegEngine's own kernels. Only the commented ones have an effect.
struct Options {
  bool weight_preprocess = false;
  bool fuse_preprocess = false;
  bool fake_next_exec = false;
  bool var_sanity_check_first_run = true;
  bool const_shape = false;
  bool force_dynamic_alloc = false;
  bool force_output_dynamic_alloc = false;
  bool force_output_use_user_specified_memory = false;
  bool no_profiling_on_shape_change = false;
  uint8_t jit_level = 0;
  uint8_t comp_node_seq_record_level = 0;
  /// 0 runs the graph as it is stored, without folding or fusion.
  uint8_t graph_opt_level = 2;
  uint16_t async_exec_level = 1;
  bool enable_nchw44 = false;
  bool enable_nchw44_dot = false;
  bool enable_nchw88 = false;
  bool enable_nhwcd4 = false;
  bool enable_nchw4 = false;
  bool enable_nchw32 = false;
  bool enable_nchw64 = false;
  /// Refused at load: float32 models compute in float32.
  bool enable_f16_io_comp = false;
};

struct Config {
  /// Whether the weights of a .mge file are compressed, which the file itself does not say.
  bool has_compression = false;
  int device_id = 0;
  LiteDeviceType device_type = LITE_CPU;
  LiteBackend backend = LITE_DEFAULT;
  /// The cipher of a model that is encrypted but not packed.
  std::string bare_model_cryption_name = {};
  Options options = {};
  bool auto_optimize_inference = false;
  /// An input that is given as one tensor per item of its batch.
  std::string discrete_input_name = {};
};

struct ExtraConfig {
  /// Keeps a packed model's settings from replacing the caller's.
  bool disable_configure_by_model_info = false;
};

struct IO {
  std::string name;
  bool is_host = true;
  LiteIOType io_type = LITE_IO_VALUE;
  /// For an input: the layout that it starts with, in place of the model's.
  Layout config_layout = {};
};

struct NetworkIO {
  std::vector<IO> inputs = {};
  std::vector<IO> outputs = {};
};

/// Supplies a network's working memory and that of its inputs and outputs, but not its weights.
class LITE_API Allocator {
 public:
  virtual ~Allocator() = default;
  virtual void* allocate(LiteDeviceType device_type, int device_id, size_t size, size_t align) = 0;
  virtual void free(LiteDeviceType device_type, int device_id, void* memory) = 0;
};

using TensorsByName = std::unordered_map<std::string, std::pair<IO, std::shared_ptr<Tensor>>>;
using StartCallback = std::function<void(const TensorsByName& inputs)>;
using FinishCallback = std::function<void(const TensorsByName& outputs)>;
using AsyncCallback = std::function<void()>;
using ThreadAffinityCallback = std::function<void(int thread_id)>;

/// A model with its input and output tensors. Configure it, load, then fill the inputs and run.
class LITE_API Network {
 public:
  Network(const Config& config = {}, const NetworkIO& io = {});
  Network(const NetworkIO& io, const Config& config = {});
  /// Waits for a run in flight.
  ~Network();
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  // Before loading.
  void extra_configure(const ExtraConfig& config);
  /// Drops the outputs that the NetworkIO does not list, and the work that only they need.
  void compute_only_configured_output();
  Network& set_device_id(int device_id);
  Network& set_stream_id(int stream_id);

  /// The format is told from the bytes, which are not needed once this returns.
  void load_model(const void* model, size_t size);
  void load_model(const std::string& path);
  /// These use a .wren model where it lies, which the caller must then keep unchanged. They are
  /// wrenlite_load_borrowed and wrenlite_load_mapped of lite-c/wrenlite_c.h.
  void load_borrowed_model(const void* model, size_t size);
  void load_mapped_model(const std::string& path);

  // After loading.
  std::shared_ptr<Tensor> get_io_tensor(const std::string& name, LiteTensorPhase phase = LITE_IO);
  std::shared_ptr<Tensor> get_input_tensor(size_t index);
  std::shared_ptr<Tensor> get_output_tensor(size_t index);
  /// The pieces of Config::discrete_input_name.
  std::vector<std::shared_ptr<Tensor>> get_discrete_tensors(const std::string& name,
                                                            LiteTensorPhase phase = LITE_INPUT);
  std::vector<std::shared_ptr<Tensor>> get_input_tensors(size_t index);
  std::string get_input_name(size_t index) const;
  std::string get_output_name(size_t index) const;
  std::vector<std::string> get_all_input_name() const;
  /// The outputs that the NetworkIO lists come first.
  std::vector<std::string> get_all_output_name() const;

  /// Checks the inputs and starts a run, which reads them in place until it ends.
  void forward();
  /// Blocks until the run has ended, and throws its error if it failed.
  void wait();
  /// Writes a description of the planned working memory into `folder`.
  void get_static_memory_alloc_info(const std::string& folder = "logs/test") const;

  // At any time.
  /// From now on the network's own thread calls this at the end of each run, failed or not.
  Network& set_async_callback(const AsyncCallback& callback);
  Network& set_start_callback(const StartCallback& callback);
  Network& set_finish_callback(const FinishCallback& callback);
  /// Each run then writes the time of each of its steps to this JSON file.
  void enable_profile_performance(const std::string& path);
  // Any thread may call these three, which are as in lite-c/wrenlite_c.h.
  void cancel();
  Network& set_timeout(double seconds);
  Network& set_memory_limit(size_t bytes);
  /// The `extra_info` of a packed model.
  const std::string& get_model_extra_info();
  LiteDeviceType get_device_type() const;
  int get_device_id() const;
  int get_stream_id() const;

 private:
  friend class wrenlite::NetworkCore;

  std::shared_ptr<wrenlite::NetworkCore> core_;
};

class LITE_API Runtime {
 public:
  using NetworkPtr = const std::shared_ptr<Network>&;

  // Before loading.
  static void set_cpu_threads_number(NetworkPtr network, size_t threads);
  /// Makes forward() do the work itself, on the caller's thread.
  static void set_cpu_inplace_mode(NetworkPtr network);
  static void set_memory_allocator(NetworkPtr network, const std::shared_ptr<Allocator>& allocator);
  /// The two networks then take turns to run.
  static void share_runtime_memory_with(NetworkPtr network, NetworkPtr source);
  /// Layouts are always chosen for the whole graph, so this only checks its arguments.
  static void enable_global_layout_transform(NetworkPtr network);
  /// Not supported.
  static void use_tensorrt(NetworkPtr network);

  /// Loads `network` with the model of `source`, without a second copy of the weights.
  static void shared_weight_with_network(NetworkPtr network, NetworkPtr source);

  // After loading.
  /// Calls `callback` once on each of the network's threads.
  static void set_runtime_thread_affinity(NetworkPtr network,
                                          const ThreadAffinityCallback& callback);
  /// Saves the optimised model as a .wren file.
  static void dump_layout_transform_model(NetworkPtr network, const std::string& path);

  // At any time.
  static size_t get_cpu_threads_number(NetworkPtr network);
  static bool is_cpu_inplace_mode(NetworkPtr network);
  /// LITE_ALGO_PROFILE times the algorithms that the cache has no choice for. Together with
  /// LITE_ALGO_HEURISTIC it only reads the cache. The other arguments have no effect.
  static void set_network_algo_policy(NetworkPtr network, LiteAlgoSelectStrategy strategy,
                                      uint32_t shared_batch_size = 0,
                                      bool binary_equal_between_batch = false);
  /// Has no effect.
  static void set_network_algo_workspace_limit(NetworkPtr network, size_t bytes);
  /// Each run then appends a summary of each value that it computes to this file.
  static void enable_io_txt_dump(NetworkPtr network, const std::string& path);
  /// Each run then writes each value that it computes to a file in this folder.
  static void enable_io_bin_dump(NetworkPtr network, const std::string& folder);

  /// The names and layouts that a network would have after loading this model.
  static NetworkIO get_model_io_info(const std::string& path, const Config& config = {});
  static NetworkIO get_model_io_info(const void* model, size_t size, const Config& config = {});
};

}  // namespace lite
