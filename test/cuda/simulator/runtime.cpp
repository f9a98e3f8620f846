// The CUDA runtime: memory, streams and graphs.

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "dnn/core/arithmetic.h"
#include "test/cuda/simulator/simulator.h"

using Work = std::vector<std::function<void()>>;

struct CUctx_st {
  int gpu;
};

struct CUgraph_st {
  Work work;
};

struct CUgraphExec_st {
  Work work;
};

struct Capture {
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  Work work;
  bool is_invalidated = false;
};

struct CUstream_st {
  int gpu = 0;
  Work queued;
  std::optional<Capture> captured;
};

namespace wrenlite::simulator {
namespace {

constexpr int64_t kAlignment = 256;

struct Allocation {
  int gpu;
  int64_t bytes;
  /// With an unmapped page at each end.
  char* mapping;
  int64_t mapped;
  bool is_open = false;

  static int64_t page() { return sysconf(_SC_PAGESIZE); }

  void set_open(bool open) {
    if (std::exchange(is_open, open) == open) return;
    mprotect(mapping + page(), mapped - 2 * page(), open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
};

struct Machine {
  std::recursive_mutex mutex;
  std::map<std::string, int64_t> variables = {{"driver", 13000}, {"gpus", 2}, {"architecture", 90}};
  std::map<const char*, Allocation> allocations;
  std::set<cudaStream_t> streams;
  /// The GPU whose memory is all open.
  std::optional<int> open_gpu;
};

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

thread_local CUcontext current_context = nullptr;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

/// The runtime would quietly create a context on GPU 0 for a thread without one.
int current_gpu() { return current_context != nullptr ? current_context->gpu : -1; }

CUresult get_context(CUcontext* context) {
  const Call call("cuCtxGetCurrent");
  *context = current_context;
  return call.fails() ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  const Call call("cuCtxSetCurrent");
  current_context = context;
  variable("current gpu") = current_gpu();
  return call.fails() ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

/// The allocation that holds the first byte, if any.
std::pair<const char* const, Allocation>* allocation_at(const void* memory) {
  const auto* first = static_cast<const char*>(memory);
  auto after = machine().allocations.upper_bound(first);
  if (after == machine().allocations.begin()) return nullptr;
  --after;
  return first < after->first + after->second.bytes ? &*after : nullptr;
}

bool leaves_its_allocation(const void* memory, int64_t bytes) {
  const auto* found = allocation_at(memory);
  return found && static_cast<const char*>(memory) + bytes > found->first + found->second.bytes;
}

void open_allocation(const void* memory) {
  if (auto* found = allocation_at(memory)) found->second.set_open(true);
}

void drain(cudaStream_t stream) {
  for (const auto& work : std::exchange(stream->queued, {})) work();
  for (auto& entry : machine().allocations) entry.second.set_open(false);
  machine().open_gpu.reset();
}

/// The application's cudaDeviceSynchronize. Its thread and the capture's mode make no difference.
void synchronize_device() {
  for (cudaStream_t stream : machine().streams) {
    if (stream->captured) stream->captured->is_invalidated = true;
  }
}

bool counts_down(const std::string& name) { return variable(name) > 0 && --variable(name) == 0; }

cudaError_t push(cudaStream_t stream, std::function<void()> work) {
  if (stream == nullptr || stream->gpu != current_gpu()) return cudaErrorInvalidResourceHandle;
  if (stream->captured && stream->captured->is_invalidated)
    return cudaErrorStreamCaptureInvalidated;
  (stream->captured ? stream->captured->work : stream->queued).push_back(std::move(work));
  if (stream->captured && counts_down("captured calls until the host synchronizes"))
    synchronize_device();
  return cudaSuccess;
}

/// Freeing waits for every stream.
cudaError_t before_freeing() {
  if (breaks_a_capture()) return cudaErrorStreamCaptureUnsupported;
  for (cudaStream_t stream : machine().streams) {
    if (!stream->queued.empty()) drain(stream);
  }
  return cudaSuccess;
}

cudaStream_t hosts_stream() {
  static auto* const stream = *machine().streams.insert(new CUstream_st).first;
  return stream;
}

}  // namespace

bool breaks_a_capture() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return false;
  bool breaks = false;
  for (cudaStream_t stream : machine().streams) {
    if (!stream->captured) continue;
    Capture& capture = *stream->captured;
    const bool prohibits = capture.thread == std::this_thread::get_id()
                               ? capture.mode != cudaStreamCaptureModeRelaxed
                               : capture.mode == cudaStreamCaptureModeGlobal &&
                                     thread_mode == cudaStreamCaptureModeGlobal;
    if (prohibits) breaks = capture.is_invalidated = true;
  }
  return breaks;
}

Call::Call(const std::string& function) : lock_(machine().mutex) {
  ++variable(function);
  fails_ = counts_down("calls until failure") || counts_down(function + " until failure");
}

int64_t& variable(const std::string& name) {
  const std::lock_guard lock(machine().mutex);
  return machine().variables[name];
}

bool enqueue(cudaStream_t stream, std::function<void()> kernel) {
  return push(stream, [gpu = current_gpu(), kernel = std::move(kernel)] {
           if (std::exchange(machine().open_gpu, gpu) != gpu) {
             for (auto& entry : machine().allocations)
               entry.second.set_open(entry.second.gpu == gpu);
           }
           kernel();
         }) == cudaSuccess;
}

bool is_on_gpu(cudaStream_t stream, const void* memory, int64_t bytes) {
  const auto* found = allocation_at(memory);
  return found && found->second.gpu == stream->gpu && !leaves_its_allocation(memory, bytes);
}

float dot(const float* a, const float* b, int64_t count) {
  std::array<float, 16> sums{};
  int64_t i = 0;
  for (; i + std::ssize(sums) <= count; i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  float sum = i > 0 ? std::accumulate(sums.begin(), sums.end(), 0.0F) : 0;
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace wrenlite::simulator

using namespace wrenlite;
using namespace wrenlite::simulator;

#define SIMULATED            \
  const Call call(__func__); \
  if (call.fails()) return cudaErrorUnknown

extern "C" [[gnu::visibility("default")]] int64_t* simulated_cuda_variable(const char* name) {
  return &variable(name);
}

/// The application captures work of its own, in CUDA's default mode.
extern "C" [[gnu::visibility("default")]] int simulated_cuda_begin_capture() {
  const Call call(__func__);
  return cudaStreamBeginCapture(hosts_stream(), cudaStreamCaptureModeGlobal);
}

extern "C" [[gnu::visibility("default")]] int simulated_cuda_end_capture() {
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(hosts_stream(), &graph);
  delete graph;
  return status;
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorUnknown ? "the test asked for it" : "it breaks a rule of CUDA";
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  SIMULATED;
  *driverVersion = variable("driver");
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  SIMULATED;
  if (variable("driver") / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  *count = variable("gpus");
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int /*device*/) {
  SIMULATED;
  const bool is_major = attr == cudaDevAttrComputeCapabilityMajor;
  *value = is_major ? variable("architecture") / 10 : variable("architecture") % 10;
  return is_major || attr == cudaDevAttrComputeCapabilityMinor ? cudaSuccess
                                                               : cudaErrorInvalidValue;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  SIMULATED;
  *funcPtr = nullptr;
  if (std::string_view(symbol) == "cuCtxGetCurrent")
    *funcPtr = reinterpret_cast<void*>(get_context);
  if (std::string_view(symbol) == "cuCtxSetCurrent")
    *funcPtr = reinterpret_cast<void*>(set_context);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  SIMULATED;
  static std::array<CUctx_st, 2> contexts = {{{0}, {1}}};
  if (device < 0 || device >= variable("gpus")) return cudaErrorInvalidDevice;
  current_context = &contexts.at(device);
  variable("current gpu") = device;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  SIMULATED;
  if (breaks_a_capture()) return cudaErrorStreamCaptureUnsupported;
  if (variable("memory is full") != 0) return cudaErrorMemoryAllocation;
  const int64_t page = Allocation::page();
  Allocation allocation{current_gpu(), int64_t(size), nullptr, round_up(size, page) + 2 * page};
  void* mapping = mmap(nullptr, allocation.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  allocation.mapping = static_cast<char*>(mapping);
  char* const first = allocation.mapping + allocation.mapped - page - round_up(size, kAlignment);
  allocation.set_open(true);
  std::memset(first, 0xff, size);
  allocation.set_open(false);
  machine().allocations.emplace(first, allocation);
  variable("bytes on gpu " + std::to_string(current_gpu())) += size;
  *devPtr = first;
  return cudaSuccess;
}

cudaError_t cudaFree(void* devPtr) {
  SIMULATED;
  if (const cudaError_t status = before_freeing()) return status;
  const auto found = machine().allocations.find(static_cast<char*>(devPtr));
  if (found == machine().allocations.end()) return cudaErrorInvalidValue;
  munmap(found->second.mapping, found->second.mapped);
  variable("bytes on gpu " + std::to_string(found->second.gpu)) -= found->second.bytes;
  machine().allocations.erase(found);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  SIMULATED;
  if (breaks_a_capture()) return cudaErrorStreamCaptureUnsupported;
  *pHost = std::aligned_alloc(kAlignment, round_up(size, kAlignment));
  return *pHost != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void* ptr) {
  SIMULATED;
  if (const cudaError_t status = before_freeing()) return status;
  std::free(ptr);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  SIMULATED;
  machine().streams.insert(*pStream = new CUstream_st{current_gpu()});
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  SIMULATED;
  machine().streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

/// Even a failed wait leaves the stream empty, as when a kernel has faulted.
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Call call(__func__);
  if (breaks_a_capture() || stream->captured) return cudaErrorStreamCaptureUnsupported;
  drain(stream);
  return call.fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  SIMULATED;
  const auto to = reinterpret_cast<uintptr_t>(dst);
  const auto from = reinterpret_cast<uintptr_t>(src);
  if (kind != cudaMemcpyDefault || (to < from + count && from < to + count) ||
      leaves_its_allocation(dst, count) || leaves_its_allocation(src, count)) {
    return cudaErrorInvalidValue;
  }
  if (stream->captured && !(allocation_at(dst) && allocation_at(src))) {
    return cudaErrorStreamCaptureUnsupported;
  }
  variable("bytes copied") += count;
  return push(stream, [=] {
    open_allocation(dst);
    open_allocation(src);
    std::memcpy(dst, src, count);
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  SIMULATED;
  if (!is_on_gpu(stream, devPtr, count)) return cudaErrorInvalidValue;
  return push(stream, [=] {
    open_allocation(devPtr);
    std::memset(devPtr, value, count);
  });
}

/// A thread leaves the relaxed mode even if this fails, so that a failure ends with its test.
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  const Call call(__func__);
  if (!call.fails() || thread_mode == cudaStreamCaptureModeRelaxed) std::swap(thread_mode, *mode);
  variable("capture mode") = thread_mode;
  return call.fails() ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  SIMULATED;
  if (stream->captured) return cudaErrorIllegalState;
  stream->captured = {mode, std::this_thread::get_id()};
  return cudaSuccess;
}

/// The capture ends even if this fails.
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  const Call call(__func__);
  std::optional<Capture> captured = std::exchange(stream->captured, std::nullopt);
  if (!captured) return cudaErrorIllegalState;
  if (call.fails()) return cudaErrorUnknown;
  if (captured->is_invalidated) return cudaErrorStreamCaptureInvalidated;
  *pGraph = new CUgraph_st{std::move(captured->work)};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  SIMULATED;
  *pGraphExec = new CUgraphExec_st{graph->work};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  SIMULATED;
  return push(stream, [all = graphExec->work] {
    for (const auto& work : all) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  SIMULATED;
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  SIMULATED;
  if (current_context == nullptr) return cudaErrorDeviceUninitialized;
  delete graphExec;
  return cudaSuccess;
}
