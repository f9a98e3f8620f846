// The entries of ONNX Runtime's table that Wrenlite implements, under their names there.
// c_function.h gives them their C signatures:
//
//   a reference, or a string_view   a pointer that may not be null; a handle must be alive
//   a pointer to an Object          a handle, or null
//   the result                      a last parameter that points to it, while a status is returned
//
// A result in a unique_ptr is the caller's to release. Other handles are lent.
#pragma once

#include <filesystem>
#include <string_view>

#include "lite-c/onnxruntime/objects.h"

namespace wrenlite::ort {

template <class T>
using Owned = std::unique_ptr<T>;
using Text = std::string_view;
/// Wide on Windows.
using PathChar = std::filesystem::path::value_type;
using TextList = const char* const*;
using HandleList = const void* const*;
/// A function or a structure of the caller's that is never used.
using Unused = const void*;

/// Accepts what cannot change a result.
template <class... Parameters>
void hint(Parameters...) {}

template <class T, class... Ignored>
Owned<T> create(Ignored...) {
  return std::make_unique<T>();
}

template <class T>
void release(const void* handle) {
  Object::release(handle, typeid(T));
}

template <auto Member>
struct Field;

template <class Owner, class T, T Owner::*Member>
struct Field<Member> {
  static T get(const Owner& owner) { return owner.*Member; }
  static void set(Owner& owner, T value) { owner.*Member = value; }
};

// ---- status.cpp ----

Status* CreateStatus(Code code, const char* message);
Code GetErrorCode(const void* status);
const char* GetErrorMessage(const void* status);
inline constexpr auto ReleaseStatus = release<Status>;

// ---- options.cpp: the environment. Wrenlite neither logs nor reports usage. ----

inline constexpr auto CreateEnv = create<Env, int, Unused>;
inline constexpr auto CreateEnvWithCustomLogger = create<Env, Unused, Unused, int, Unused>;
Owned<Env> CreateEnvWithGlobalThreadPools(int, Unused, const ThreadingOptions& threading);
Owned<Env> CreateEnvWithCustomLoggerAndGlobalThreadPools(Unused, Unused, int, Unused,
                                                         const ThreadingOptions& threading);
inline constexpr auto ReleaseEnv = release<Env>;
inline constexpr auto EnableTelemetryEvents = hint<Env&>, DisableTelemetryEvents = hint<Env&>;
inline constexpr auto SetLanguageProjection = hint<Env&, int>;
inline constexpr auto UpdateEnvWithCustomLogLevel = hint<Env&, int>;
const char* GetBuildInfoString();

inline constexpr auto CreateThreadingOptions = create<ThreadingOptions>;
inline constexpr auto ReleaseThreadingOptions = release<ThreadingOptions>;
inline constexpr auto SetGlobalIntraOpNumThreads = Field<&ThreadingOptions::threads>::set;
inline constexpr auto SetGlobalInterOpNumThreads = hint<ThreadingOptions&, int>;
inline constexpr auto SetGlobalSpinControl = hint<ThreadingOptions&, int>;
inline constexpr auto SetGlobalDenormalAsZero = hint<ThreadingOptions&>;
inline constexpr auto SetGlobalIntraOpThreadAffinity = hint<ThreadingOptions&, Text>;

// ---- options.cpp: sessions and runs ----

inline constexpr auto CreateSessionOptions = create<SessionOptions>;
Owned<SessionOptions> CloneSessionOptions(const SessionOptions& options);
inline constexpr auto ReleaseSessionOptions = release<SessionOptions>;
inline constexpr auto SetIntraOpNumThreads = Field<&SessionOptions::threads>::set;
void DisablePerSessionThreads(SessionOptions& options);
void SetSessionGraphOptimizationLevel(SessionOptions& options, int level);
void AddFreeDimensionOverrideByName(SessionOptions& options, Text axis, int64_t extent);
void SessionOptionsSetLoadCancellationFlag(SessionOptions& options, bool cancels);
void AddSessionConfigEntry(SessionOptions& options, Text key, Text value);
int HasSessionConfigEntry(const SessionOptions& options, Text key);
void GetSessionConfigEntry(const SessionOptions& options, Text key, char* value, size_t& size);
Owned<KeyValuePairs> GetSessionOptionsConfigEntries(const SessionOptions& options);
void SetOptimizedModelFilePath(SessionOptions&, const PathChar& path);
inline constexpr auto SetSessionExecutionMode = Field<&SessionOptions::execution_mode>::set;
inline constexpr auto GetSessionExecutionMode = Field<&SessionOptions::execution_mode>::get;
void EnableMemPattern(SessionOptions& options);
void DisableMemPattern(SessionOptions& options);
int GetMemPatternEnabled(const SessionOptions& options);
inline constexpr auto EnableCpuMemArena = hint<SessionOptions&>;
inline constexpr auto DisableCpuMemArena = hint<SessionOptions&>;
inline constexpr auto DisableProfiling = hint<SessionOptions&>;
inline constexpr auto SetInterOpNumThreads = hint<SessionOptions&, int>;
inline constexpr auto SetDeterministicCompute = hint<SessionOptions&, bool>;
inline constexpr auto AddFreeDimensionOverride = hint<SessionOptions&, Text, int64_t>;
inline constexpr auto SetSessionLogId = hint<SessionOptions&, Unused>;
inline constexpr auto SetSessionLogVerbosityLevel = hint<SessionOptions&, int>;
inline constexpr auto SetSessionLogSeverityLevel = hint<SessionOptions&, int>;
inline constexpr auto SetUserLoggingFunction = hint<SessionOptions&, Unused, Unused>;

inline constexpr auto CreateRunOptions = create<RunOptions>;
inline constexpr auto ReleaseRunOptions = release<RunOptions>;
void RunOptionsSetTerminate(RunOptions& options);
void RunOptionsUnsetTerminate(RunOptions& options);
void RunOptionsSetRunTag(RunOptions& options, const char* tag);
const char* RunOptionsGetRunTag(const RunOptions& options);
inline constexpr auto RunOptionsSetRunLogVerbosityLevel = Field<&RunOptions::log_verbosity>::set;
inline constexpr auto RunOptionsGetRunLogVerbosityLevel = Field<&RunOptions::log_verbosity>::get;
inline constexpr auto RunOptionsSetRunLogSeverityLevel = Field<&RunOptions::log_severity>::set;
inline constexpr auto RunOptionsGetRunLogSeverityLevel = Field<&RunOptions::log_severity>::get;
void AddRunConfigEntry(RunOptions& options, Text key, Text value);
const char* GetRunConfigEntry(const RunOptions& options, Text key);
inline constexpr auto RunOptionsDisableProfiling = hint<RunOptions&>;

void CreateKeyValuePairs(void*& pairs);
inline constexpr auto ReleaseKeyValuePairs = release<KeyValuePairs>;
void AddKeyValuePair(KeyValuePairs& pairs, Text key, Text value);
void RemoveKeyValuePair(KeyValuePairs& pairs, Text key);
const char* GetKeyValue(const KeyValuePairs& pairs, Text key);
void GetKeyValuePairs(const KeyValuePairs& pairs, TextList& keys, TextList& values, size_t& count);

// ---- providers.cpp ----

void GetAvailableProviders(TextList& names, int& count);
inline constexpr auto ReleaseAvailableProviders = hint<Unused, int>;
void SessionOptionsAppendExecutionProvider(SessionOptions&, Text name, Unused, Unused, size_t);
void SessionOptionsAppendExecutionProvider_CUDA(SessionOptions& options, const CudaSettings& cuda);
void SessionOptionsAppendExecutionProvider_CUDA_V2(SessionOptions& options,
                                                   const CudaOptions& cuda);
Owned<CudaOptions> CreateCUDAProviderOptions();
inline constexpr auto ReleaseCUDAProviderOptions = release<CudaOptions>;
void UpdateCUDAProviderOptions(CudaOptions& cuda, TextList keys, TextList values, size_t count);

// Choosing by device finds only the CPU, which each policy allows. Its type and ids are all 0.
inline constexpr auto SessionOptionsSetEpSelectionPolicy = hint<SessionOptions&, int>;
void GetEpDevices(const Env&, const CpuDevice* const*& devices, size_t& count);
void SessionOptionsAppendExecutionProvider_V2(SessionOptions&, Env&, HandleList devices,
                                              size_t count, Unused, Unused, size_t);
const char* EpDevice_EpName(const CpuDevice&);
const char* EpDevice_EpVendor(const CpuDevice&);
const char* HardwareDevice_Vendor(const CpuDevice&);
const CpuDevice* EpDevice_Device(const CpuDevice& device);
const MemoryInfo* EpDevice_MemoryInfo(const CpuDevice&, int device_memory_type);
const KeyValuePairs* EpDevice_EpMetadata(const CpuDevice& device);
inline constexpr auto EpDevice_EpOptions = EpDevice_EpMetadata;
inline constexpr auto HardwareDevice_Metadata = EpDevice_EpMetadata;

// ---- memory.cpp ----

Owned<MemoryInfo> CreateCpuMemoryInfo(int allocator_type, int memory_type);
Owned<MemoryInfo> CreateMemoryInfo(Text name, int allocator_type, int id, int memory_type);
Owned<MemoryInfo> CreateMemoryInfo_V2(Text name, Device device, uint32_t vendor, int id,
                                      int device_memory_type, size_t, int allocator_type);
inline constexpr auto ReleaseMemoryInfo = release<MemoryInfo>;
int CompareMemoryInfo(const MemoryInfo& a, const MemoryInfo& b);
const char* MemoryInfoGetName(const MemoryInfo& info);
void MemoryInfoGetDeviceType(const MemoryInfo& info, Device& device);
inline constexpr auto MemoryInfoGetId = Field<&MemoryInfo::device_id>::get;
inline constexpr auto MemoryInfoGetType = Field<&MemoryInfo::allocator_type>::get;
inline constexpr auto MemoryInfoGetMemType = Field<&MemoryInfo::memory_type>::get;
inline constexpr auto MemoryInfoGetDeviceMemType = Field<&MemoryInfo::device_memory_type>::get;
inline constexpr auto MemoryInfoGetVendorId = Field<&MemoryInfo::vendor>::get;

// There is one allocator of ours, which is never released.
Allocator* GetAllocatorWithDefaultOptions();
Allocator* CreateAllocator(const Session&, const MemoryInfo& info);
Allocator* GetSharedAllocator(Env&, const MemoryInfo& info);
inline constexpr auto ReleaseAllocator = hint<Unused>;
void* AllocatorAlloc(Allocator& allocator, size_t bytes);
void AllocatorFree(Allocator& allocator, void* memory);
const MemoryInfo* AllocatorGetInfo(const Allocator& allocator);
inline constexpr auto AllocatorGetStats = create<KeyValuePairs, const Allocator&>;

// The engine plans its own memory.
inline constexpr auto CreateArenaCfg = create<ArenaConfig, size_t, int, int, int>;
inline constexpr auto CreateArenaCfgV2 = create<ArenaConfig, TextList, const size_t*, size_t>;
inline constexpr auto ReleaseArenaCfg = release<ArenaConfig>;
inline constexpr auto CreateAndRegisterAllocator = hint<Env&, MemoryInfo&, ArenaConfig*>;
inline constexpr auto CreateAndRegisterAllocatorV2 =
    hint<Env&, Text, MemoryInfo&, ArenaConfig*, Unused, Unused, size_t>;
inline constexpr auto RegisterAllocator = hint<Env&, Allocator&>;
inline constexpr auto UnregisterAllocator = hint<Env&, MemoryInfo&>;
inline constexpr auto CreatePrepackedWeightsContainer = create<PrepackedWeights>;
inline constexpr auto ReleasePrepackedWeightsContainer = release<PrepackedWeights>;

// ---- types.cpp ----

inline constexpr auto CreateTensorTypeAndShapeInfo = create<TensorInfo>;
inline constexpr auto ReleaseTensorTypeAndShapeInfo = release<TensorInfo>;
inline constexpr auto SetTensorElementType = Field<&TensorInfo::element>::set;
inline constexpr auto GetTensorElementType = Field<&TensorInfo::element>::get;
inline constexpr auto TensorTypeAndShape_HasShape = Field<&TensorInfo::has_shape>::get;
void SetDimensions(TensorInfo& info, const int64_t* shape, size_t rank);
void SetSymbolicDimensions(TensorInfo& info, TextList names, size_t rank);
size_t GetDimensionsCount(const TensorInfo& info);
void GetDimensions(const TensorInfo& info, int64_t* shape, size_t room);
void GetSymbolicDimensions(const TensorInfo& info, const char** names, size_t room);
size_t GetTensorShapeElementCount(const TensorInfo& info);

Owned<TypeInfo> GetTypeInfo(const Value& value);
Owned<TensorInfo> GetTensorTypeAndShape(const Value& value);
inline constexpr auto ReleaseTypeInfo = release<TypeInfo>;
inline constexpr auto GetOnnxTypeFromTypeInfo = Field<&TypeInfo::kind>::get;
void GetDenotationFromTypeInfo(const TypeInfo&, const char*& denotation, size_t& size);
// These give null for a type of another kind.
const TensorInfo* CastTypeInfoToTensorInfo(const TypeInfo& type);
const TypeInfo* CastTypeInfoToSequenceTypeInfo(const TypeInfo& type);
const TypeInfo* CastTypeInfoToMapTypeInfo(const TypeInfo& type);
const TypeInfo* CastTypeInfoToOptionalTypeInfo(const TypeInfo&);
Owned<TypeInfo> GetSequenceElementType(const TypeInfo& sequence);
Element GetMapKeyType(const TypeInfo& map);
Owned<TypeInfo> GetMapValueType(const TypeInfo& map);

// ---- tensors.cpp ----

Owned<Value> CreateTensorAsOrtValue(Allocator& allocator, const int64_t* shape, size_t rank,
                                    Element element);
Owned<Value> CreateTensorWithDataAsOrtValue(const MemoryInfo& info, void* data, size_t bytes,
                                            const int64_t* shape, size_t rank, Element element);
Owned<Value> CreateTensorWithDataAndDeleterAsOrtValue(Allocator& deleter, void* data, size_t bytes,
                                                      const int64_t* shape, size_t rank,
                                                      Element element);
inline constexpr auto ReleaseValue = release<Value>;
ValueKind GetValueType(const Value& value);
int IsTensor(const Value& value);
int IsSparseTensor(const Value&);
int HasValue(const Value&);
void* GetTensorMutableData(const Value& value);
inline constexpr auto GetTensorData = GetTensorMutableData;
void* TensorAt(const Value& value, const int64_t* index, size_t rank);
size_t GetTensorSizeInBytes(const Value& value);
const MemoryInfo* GetTensorMemoryInfo(const Value&);
void GetTensorElementTypeAndShapeDataReference(const Value& value, Element& element,
                                               const int64_t*& shape, size_t& rank);

// ---- strings.cpp ----

void FillStringTensor(Value& value, TextList strings, size_t count);
void FillStringTensorElement(Value& value, Text string, size_t index);
char* GetResizedStringTensorElementBuffer(Value& value, size_t index, size_t bytes);
size_t GetStringTensorDataLength(const Value& value);
void GetStringTensorContent(const Value& value, char* bytes, size_t room, size_t* offsets,
                            size_t count);
size_t GetStringTensorElementLength(const Value& value, size_t index);
void GetStringTensorElement(const Value& value, size_t room, size_t index, char* bytes);

// ---- containers.cpp: sequences and maps ----

Owned<Value> CreateValue(HandleList parts, size_t count, ValueKind kind);
size_t GetValueCount(const Value& value);
Owned<Value> GetValue(const Value& value, int index, Allocator& allocator);

// ---- session.cpp ----

Owned<Session> CreateSession(const Env& env, const PathChar& path, const SessionOptions* options);
Owned<Session> CreateSessionFromArray(const Env& env, const void* bytes, size_t size,
                                      const SessionOptions* options);
Owned<Session> CreateSessionWithPrepackedWeightsContainer(const Env& env, const PathChar& path,
                                                          const SessionOptions* options,
                                                          PrepackedWeights*);
Owned<Session> CreateSessionFromArrayWithPrepackedWeightsContainer(const Env& env,
                                                                   const void* bytes, size_t size,
                                                                   const SessionOptions* options,
                                                                   PrepackedWeights*);
inline constexpr auto ReleaseSession = release<Session>;
size_t SessionGetInputCount(const Session& session);
size_t SessionGetOutputCount(const Session& session);
size_t SessionGetOverridableInitializerCount(const Session& session);
char* SessionGetInputName(const Session& session, size_t index, Allocator& allocator);
char* SessionGetOutputName(const Session& session, size_t index, Allocator& allocator);
char* SessionGetOverridableInitializerName(const Session& session, size_t index,
                                           Allocator& allocator);
Owned<TypeInfo> SessionGetInputTypeInfo(const Session& session, size_t index);
Owned<TypeInfo> SessionGetOutputTypeInfo(const Session& session, size_t index);
Owned<TypeInfo> SessionGetOverridableInitializerTypeInfo(const Session& session, size_t index);
void SessionGetMemoryInfoForInputs(const Session& session, const MemoryInfo** infos, size_t count);
void SessionGetMemoryInfoForOutputs(const Session& session, const MemoryInfo** infos, size_t count);
/// Profiling is never on, so there is no file to name.
char* SessionEndProfiling(Session&, Allocator& allocator);
inline constexpr auto SetEpDynamicOptions = hint<Session&, Unused, Unused, size_t>;

// ---- metadata.cpp ----

Owned<Metadata> SessionGetModelMetadata(const Session& session);
inline constexpr auto ReleaseModelMetadata = release<Metadata>;
char* ModelMetadataGetProducerName(const Metadata& metadata, Allocator& allocator);
char* ModelMetadataGetGraphName(const Metadata& metadata, Allocator& allocator);
char* ModelMetadataGetDomain(const Metadata& metadata, Allocator& allocator);
char* ModelMetadataGetDescription(const Metadata& metadata, Allocator& allocator);
char* ModelMetadataGetGraphDescription(const Metadata& metadata, Allocator& allocator);
inline constexpr auto ModelMetadataGetVersion = Field<&Metadata::version>::get;
char* ModelMetadataLookupCustomMetadataMap(const Metadata& metadata, Allocator& allocator,
                                           Text key);
void ModelMetadataGetCustomMetadataMapKeys(const Metadata& metadata, Allocator& allocator,
                                           char**& keys, int64_t& count);

// ---- run.cpp ----

/// An output that is not null is written in place. It may also be an input.
void Run(const Session& session, const RunOptions* options, TextList input_names, HandleList inputs,
         size_t input_count, TextList output_names, size_t output_count, void** outputs);
void RunWithBinding(const Session& session, const RunOptions* options, Binding& binding);

// ---- binding.cpp ----

inline constexpr auto CreateIoBinding = create<Binding, const Session&>;
inline constexpr auto ReleaseIoBinding = release<Binding>;
void BindInput(Binding& binding, Text name, const Value& value);
void BindOutput(Binding& binding, Text name, const Value& value);
void BindOutputToDevice(Binding& binding, Text name, const MemoryInfo& info);
void GetBoundOutputNames(const Binding& binding, Allocator& allocator, char*& names,
                         size_t*& lengths, size_t& count);
void GetBoundOutputValues(const Binding& binding, Allocator& allocator, Value**& values,
                          size_t& count);
void ClearBoundInputs(Binding& binding);
void ClearBoundOutputs(Binding& binding);
inline constexpr auto SynchronizeBoundInputs = hint<Binding&>;
inline constexpr auto SynchronizeBoundOutputs = hint<Binding&>;

}  // namespace wrenlite::ort
