// A program on ONNX Runtime's own C++ header, which knows nothing of Wrenlite. It runs in the
// folder of models that check_header.py writes, and prints which library it has passed on.

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <thread>

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace {

using Floats = std::vector<float>;
using Shape = std::vector<int64_t>;
using Strings = std::vector<std::string>;

constexpr int kThreads = 8;
constexpr const char* kX = "x";
constexpr const char* kY = "y";

void check(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s\n", line, text);
  std::_Exit(1);
}

template <class Call>
OrtErrorCode code_of(const Call& call) {
  try {
    call();
    return ORT_OK;
  } catch (const Ort::Exception& error) {
    return error.GetOrtErrorCode();
  }
}

Ort::MemoryInfo cpu() { return Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault); }

template <class T>
Ort::Value tensor_on(std::vector<T>& elements, const Shape& shape) {
  return Ort::Value::CreateTensor(cpu(), elements.data(), elements.size(), shape.data(),
                                  shape.size());
}

template <class T = float>
std::vector<T> elements_of(const Ort::Value& value) {
  const T* first = value.GetTensorData<T>();
  return {first, first + value.GetTensorTypeAndShapeInfo().GetElementCount()};
}

Strings strings_of(const Ort::Value& value) {
  std::string joined(value.GetStringTensorDataLength(), ' ');
  std::vector<size_t> starts(value.GetTensorTypeAndShapeInfo().GetElementCount());
  value.GetStringTensorContent(joined.data(), joined.size(), starts.data(), starts.size());
  starts.push_back(joined.size());
  Strings strings;
  for (size_t i = 1; i < starts.size(); ++i)
    strings.push_back(joined.substr(starts[i - 1], starts[i] - starts[i - 1]));
  return strings;
}

Ort::Session open(const Ort::Env& env, const char* path, int threads = 1) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads).SetInterOpNumThreads(1).DisableCpuMemArena();
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL).SetLogId("client");
  CHECK(env.GetEpDevices().back().Device().Type() == OrtHardwareDeviceType_CPU);
  CHECK(env.GetEpDevices().back().EpName() == std::string("CPUExecutionProvider"));
  options.AddConfigEntry("session.intra_op.allow_spinning", "0");
  CHECK(options.Clone().GetConfigEntry("session.intra_op.allow_spinning") == "0");
  return {env, path, options};
}

/// dense.onnx gives relu(x w), where w[k][j] is 1 if k <= j and else 0: the running sums of a row.
constexpr int64_t kWidth = 64;

Floats rows_for(int seed, int64_t rows) {
  Floats x(rows * kWidth);
  for (float& element : x) element = static_cast<float>(seed++ * 7 % 11 - 5);
  return x;
}

Floats dense(Floats x) {
  for (auto row = x.begin(); row != x.end(); row += kWidth)
    std::partial_sum(row, row + kWidth, row);
  for (float& element : x) element = std::max(element, 0.F);
  return x;
}

void check_run(Ort::Session& session, int seed) {
  const Shape shape = {seed % 9 * int64_t{20}, kWidth};
  Floats x = rows_for(seed, shape[0]);
  const Ort::Value input = tensor_on(x, shape);
  const std::vector<Ort::Value> outputs = session.Run(Ort::RunOptions(), &kX, &input, 1, &kY, 1);
  CHECK(outputs[0].GetTensorTypeAndShapeInfo().GetShape() == shape);
  CHECK(elements_of(outputs[0]) == dense(x));
}

void check_binding(Ort::Session& session, int seed) {
  Floats x = rows_for(seed, 3);
  Floats y(x.size());
  Ort::IoBinding binding(session);
  binding.BindInput(kX, tensor_on(x, {3, kWidth}));
  binding.BindOutput(kY, tensor_on(y, {3, kWidth}));
  binding.SynchronizeInputs();
  session.Run(Ort::RunOptions(nullptr), binding);
  CHECK(y == dense(x));

  binding.ClearBoundOutputs();
  CHECK(binding.GetOutputNames().empty());
  binding.BindOutput(kY, cpu());
  session.Run(Ort::RunOptions(), binding);
  CHECK(binding.GetOutputNames() == Strings{kY});
  const std::vector<Ort::Value> outputs = binding.GetOutputValues();
  binding.ClearBoundOutputs();
  CHECK(elements_of(outputs.at(0)) == y);
}

void check_description(const Ort::Session& session) {
  Ort::AllocatorWithDefaultOptions allocator;
  CHECK(session.GetInputNames() == Strings{kX} && session.GetOutputNames() == Strings{kY});
  const Ort::TypeInfo type = session.GetInputTypeInfo(0);
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  CHECK(type.GetONNXType() == ONNX_TYPE_TENSOR && tensor.GetShape() == Shape{-1, kWidth});
  CHECK(tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
  CHECK(tensor.GetSymbolicDimensions()[0] == std::string("rows"));
  CHECK(session.GetMemoryInfoForInputs().at(0).GetDeviceType() == OrtMemoryInfoDeviceType_CPU);
  const Ort::ModelMetadata metadata = session.GetModelMetadata();
  CHECK(metadata.GetGraphNameAllocated(allocator).get() == std::string("dense"));
  const auto keys = metadata.GetCustomMetadataMapKeysAllocated(allocator);
  CHECK(keys.size() == 1);
  CHECK(metadata.LookupCustomMetadataMapAllocated(keys[0].get(), allocator).get() ==
        std::string("16000"));
}

void check_errors(const Ort::Env& env, Ort::Session& session) {
  CHECK(code_of([&] { open(env, "absent.onnx"); }) == ORT_NO_SUCHFILE);
  CHECK(code_of([&] { session.GetOutputTypeInfo(1); }) != ORT_OK);
  Floats x(kWidth);
  CHECK(code_of([&] { tensor_on(x, {2, kWidth}); }) == ORT_INVALID_ARGUMENT);
  const Ort::Value flat = tensor_on(x, {kWidth});
  CHECK(code_of([&] { session.Run(Ort::RunOptions(), &kX, &flat, 1, &kY, 1); }) ==
        ORT_INVALID_ARGUMENT);
  const Ort::Status status("mine", ORT_EP_FAIL);
  CHECK(status.GetErrorCode() == ORT_EP_FAIL && status.GetErrorMessage() == "mine");
}

struct CountingAllocator : OrtAllocator {
  CountingAllocator() : OrtAllocator{ORT_API_VERSION} {
    Alloc = Reserve = [](OrtAllocator* self, size_t bytes) {
      ++static_cast<CountingAllocator*>(self)->blocks;
      return std::malloc(bytes);
    };
    Free = [](OrtAllocator* self, void* block) {
      --static_cast<CountingAllocator*>(self)->blocks;
      std::free(block);
    };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const CountingAllocator*>(self)->memory;
    };
  }

  Ort::MemoryInfo memory = cpu();
  int blocks = 0;
};

void check_allocators(const Ort::Session& session) {
  CountingAllocator own;
  const Shape shape = {2, 3};
  {
    Ort::Value made = Ort::Value::CreateTensor<int16_t>(&own, shape.data(), 2);
    made.At<int16_t>({1, 1}) = 9;
    CHECK(made.GetTensorData<int16_t>()[4] == 9 && made.GetTensorSizeInBytes() == 12);
    CHECK(made.GetTensorMemoryInfo().GetAllocatorName() == "Cpu");
    const Ort::Value adopted = Ort::Value::CreateTensor(&own, own.Alloc(&own, 6), 6, shape.data(),
                                                        2, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8);
    const auto name = session.GetInputNameAllocated(0, &own);
    CHECK(own.blocks == 3);
  }
  CHECK(own.blocks == 0);
  Ort::Allocator of_session(session, cpu());
  CHECK(reinterpret_cast<uintptr_t>(of_session.GetAllocation(100).get()) % 64 == 0);
  CHECK(Ort::GetAvailableProviders().back() == "CPUExecutionProvider");

  Ort::KeyValuePairs pairs;
  for (const char* key : {"a", "b", "a"}) pairs.Add(key, key);
  pairs.Remove("b");
  CHECK(pairs.GetKeyValuePairs() == std::unordered_map<std::string, std::string>{{"a", "a"}});
}

void check_containers() {
  Ort::AllocatorWithDefaultOptions allocator;
  const int64_t count = 3;
  Ort::Value keys =
      Ort::Value::CreateTensor(allocator, &count, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  keys.FillStringTensor(std::array{"pear", "?", ""}.data(), count);
  std::copy_n("fig", 3, keys.GetResizedStringTensorElementBuffer(1, 3));
  CHECK(keys.GetStringTensorElement(1) == "fig");
  Floats scores = {1, 2, 3};
  std::vector<Ort::Value> maps;
  maps.push_back(Ort::Value::CreateMap(keys, tensor_on(scores, {count})));
  const Ort::Value sequence = Ort::Value::CreateSequence(maps);
  scores.assign(count, 0);

  const Ort::TypeInfo item = sequence.GetTypeInfo().GetSequenceTypeInfo().GetSequenceElementType();
  CHECK(item.GetMapTypeInfo().GetMapKeyType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  CHECK(sequence.GetCount() == 1 && !sequence.IsTensor());
  const Ort::Value map = sequence.GetValue(0, allocator);
  CHECK(strings_of(map.GetValue(0, allocator)) == Strings{"", "fig", "pear"});
  CHECK(elements_of(map.GetValue(1, allocator)) == Floats{3, 2, 1});
}

/// negations.onnx negates x, n times over.
void check_terminating(const Ort::Env& env) {
  Ort::Session session = open(env, "negations.onnx");
  std::vector<int64_t> n = {INT64_MAX};
  Floats x = {1};
  const std::array inputs = {tensor_on(n, {}), tensor_on(x, {})};
  Ort::RunOptions options;
  std::thread runner([&] {
    CHECK(code_of([&] {
            session.Run(options, std::array{"n", kX}.data(), inputs.data(), 2, &kY, 1);
          }) == ORT_FAIL);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  options.SetTerminate();
  runner.join();
}

}  // namespace

int main() {
  const Ort::Env env(ORT_LOGGING_LEVEL_FATAL, "client");
  Ort::Session shared = open(env, "dense.onnx", 2);
  check_terminating(env);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      Ort::Session own = open(env, "dense.onnx");
      for (int round = 0; round < 30; ++round) {
        Ort::Session& session = round % 3 == 0 ? own : shared;
        check_run(session, thread * 100 + round);
        check_binding(session, thread * 100 + round);
        check_description(session);
        check_errors(env, session);
        check_allocators(session);
        check_containers();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::puts(Ort::GetBuildInfoString().c_str());
}
