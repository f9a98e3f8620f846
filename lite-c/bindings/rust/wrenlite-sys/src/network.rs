//! `lite-c/network_c.h`

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::*;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteOptions {
    pub weight_preprocess: c_int,
    pub fuse_preprocess: c_int,
    pub fake_next_exec: c_int,
    pub var_sanity_check_first_run: c_int,
    pub const_shape: c_int,
    pub force_dynamic_alloc: c_int,
    pub force_output_dynamic_alloc: c_int,
    pub force_output_use_user_specified_memory: c_int,
    pub no_profiling_on_shape_change: c_int,
    pub jit_level: c_int,
    pub comp_node_seq_record_level: c_int,
    pub graph_opt_level: c_int,
    pub async_exec_level: c_int,
    pub enable_nchw44: c_int,
    pub enable_nchw44_dot: c_int,
    pub enable_nchw88: c_int,
    pub enable_nhwcd4: c_int,
    pub enable_nchw4: c_int,
    pub enable_nchw32: c_int,
    pub enable_nchw64: c_int,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteConfig {
    pub has_compression: c_int,
    pub device_id: c_int,
    pub device_type: LiteDeviceType,
    pub backend: LiteBackend,
    pub bare_model_cryption_name: *const c_char,
    pub options: LiteOptions,
    pub auto_optimize_inference: c_int,
    pub discrete_input_name: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteExtraConfig {
    pub disable_configure_by_model_info: c_int,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteIO {
    pub name: *const c_char,
    pub is_host: c_int,
    pub io_type: LiteIOType,
    pub config_layout: LiteLayout,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteNetworkIO {
    pub inputs: *mut LiteIO,
    pub outputs: *mut LiteIO,
    pub input_size: usize,
    pub output_size: usize,
}

pub type LiteNetwork = *mut c_void;

pub type LiteAllocate = Option<
    unsafe extern "C" fn(
        device_type: LiteDeviceType,
        device_id: c_int,
        size: usize,
        align: usize,
    ) -> *mut c_void,
>;

pub type LiteFree = Option<
    unsafe extern "C" fn(device_type: LiteDeviceType, device_id: c_int, memory: *mut c_void),
>;

pub type LiteThreadAffinityCallback = Option<unsafe extern "C" fn(thread_id: c_int) -> c_int>;

pub type LiteAsyncCallback = Option<unsafe extern "C" fn() -> c_int>;

pub type LiteAsyncCallbackWithData = Option<unsafe extern "C" fn(user_data: *mut c_void) -> c_int>;

pub type LiteStartCallback = Option<
    unsafe extern "C" fn(inputs: *const LiteIO, tensors: *const LiteTensor, count: usize) -> c_int,
>;

pub type LiteStartCallbackWithData = Option<
    unsafe extern "C" fn(
        inputs: *const LiteIO,
        tensors: *const LiteTensor,
        count: usize,
        user_data: *mut c_void,
    ) -> c_int,
>;

pub type LiteFinishCallback = Option<
    unsafe extern "C" fn(outputs: *const LiteIO, tensors: *const LiteTensor, count: usize) -> c_int,
>;

pub type LiteFinishCallbackWithData = Option<
    unsafe extern "C" fn(
        outputs: *const LiteIO,
        tensors: *const LiteTensor,
        count: usize,
        user_data: *mut c_void,
    ) -> c_int,
>;

unsafe extern "C" {
    pub safe static default_option: LiteOptions;
    pub safe static default_io: LiteIO;
    pub fn default_config() -> *mut LiteConfig;
    pub fn default_network_io() -> *mut LiteNetworkIO;
    pub fn LITE_make_default_network(network: *mut LiteNetwork) -> c_int;
    pub fn LITE_make_network_config(network: *mut LiteNetwork, config: LiteConfig) -> c_int;
    pub fn LITE_make_network(
        network: *mut LiteNetwork,
        config: LiteConfig,
        io: LiteNetworkIO,
    ) -> c_int;
    pub fn LITE_destroy_network(network: LiteNetwork) -> c_int;
    pub fn LITE_set_cpu_threads_number(network: LiteNetwork, threads: usize) -> c_int;
    pub fn LITE_set_cpu_inplace_mode(network: LiteNetwork) -> c_int;
    pub fn LITE_set_device_id(network: LiteNetwork, device_id: c_int) -> c_int;
    pub fn LITE_set_stream_id(network: LiteNetwork, stream_id: c_int) -> c_int;
    pub fn LITE_extra_configure(network: LiteNetwork, config: LiteExtraConfig) -> c_int;
    pub fn LITE_set_memory_allocator(
        network: LiteNetwork,
        allocate: LiteAllocate,
        release: LiteFree,
    ) -> c_int;
    pub fn LITE_share_runtime_memroy(network: LiteNetwork, source: LiteNetwork) -> c_int;
    pub fn LITE_enable_global_layout_transform(network: LiteNetwork) -> c_int;
    pub fn LITE_use_tensorrt(network: LiteNetwork) -> c_int;
    pub fn LITE_load_model_from_path(network: LiteNetwork, path: *const c_char) -> c_int;
    pub fn LITE_load_model_from_mem(network: LiteNetwork, model: *mut c_void, size: usize)
    -> c_int;
    pub fn LITE_shared_weight_with_network(network: LiteNetwork, source: LiteNetwork) -> c_int;
    pub fn LITE_get_io_tensor(
        network: LiteNetwork,
        name: *const c_char,
        phase: LiteTensorPhase,
        tensor: *mut LiteTensor,
    ) -> c_int;
    pub fn LITE_get_discrete_tensor(
        network: LiteNetwork,
        name: *const c_char,
        index: usize,
        phase: LiteTensorPhase,
        tensor: *mut LiteTensor,
    ) -> c_int;
    pub fn LITE_get_input_name(
        network: LiteNetwork,
        index: usize,
        name: *mut *const c_char,
    ) -> c_int;
    pub fn LITE_get_output_name(
        network: LiteNetwork,
        index: usize,
        name: *mut *const c_char,
    ) -> c_int;
    pub fn LITE_get_all_input_name(
        network: LiteNetwork,
        count: *mut usize,
        names: *mut *const c_char,
    ) -> c_int;
    pub fn LITE_get_all_output_name(
        network: LiteNetwork,
        count: *mut usize,
        names: *mut *const c_char,
    ) -> c_int;
    pub fn LITE_forward(network: LiteNetwork) -> c_int;
    pub fn LITE_wait(network: LiteNetwork) -> c_int;
    pub fn LITE_set_runtime_thread_affinity(
        network: LiteNetwork,
        callback: LiteThreadAffinityCallback,
    ) -> c_int;
    pub fn LITE_get_static_memory_alloc_info(network: LiteNetwork, folder: *const c_char) -> c_int;
    pub fn LITE_dump_layout_transform_model(network: LiteNetwork, path: *const c_char) -> c_int;
    pub fn LITE_get_cpu_threads_number(network: LiteNetwork, threads: *mut usize) -> c_int;
    pub fn LITE_is_cpu_inplace_mode(network: LiteNetwork, is_inplace: *mut c_int) -> c_int;
    pub fn LITE_get_device_type(network: LiteNetwork, device_type: *mut LiteDeviceType) -> c_int;
    pub fn LITE_get_device_id(network: LiteNetwork, device_id: *mut c_int) -> c_int;
    pub fn LITE_get_stream_id(network: LiteNetwork, stream_id: *mut c_int) -> c_int;
    pub fn LITE_get_model_extra_info(
        network: LiteNetwork,
        info: *mut *const c_char,
        size: *mut c_int,
    ) -> c_int;
    pub fn LITE_set_start_callback(network: LiteNetwork, callback: LiteStartCallback) -> c_int;
    pub fn LITE_set_start_callback_with_userdata(
        network: LiteNetwork,
        callback: LiteStartCallbackWithData,
        user_data: *mut c_void,
    ) -> c_int;
    pub fn LITE_set_finish_callback(network: LiteNetwork, callback: LiteFinishCallback) -> c_int;
    pub fn LITE_set_finish_callback_with_userdata(
        network: LiteNetwork,
        callback: LiteFinishCallbackWithData,
        user_data: *mut c_void,
    ) -> c_int;
    pub fn LITE_set_async_callback(network: LiteNetwork, callback: LiteAsyncCallback) -> c_int;
    pub fn LITE_set_async_callback_with_userdata(
        network: LiteNetwork,
        callback: LiteAsyncCallbackWithData,
        user_data: *mut c_void,
    ) -> c_int;
    pub fn LITE_set_network_algo_policy(
        network: LiteNetwork,
        strategy: LiteAlgoSelectStrategy,
    ) -> c_int;
    pub fn LITE_set_network_algo_fastrun_config(
        network: LiteNetwork,
        shared_batch_size: c_uint,
        binary_equal_between_batch: c_int,
    ) -> c_int;
    pub fn LITE_set_network_algo_workspace_limit(network: LiteNetwork, bytes: usize) -> c_int;
    pub fn LITE_enable_profile_performance(network: LiteNetwork, path: *const c_char) -> c_int;
    pub fn LITE_enable_io_txt_dump(network: LiteNetwork, path: *const c_char) -> c_int;
    pub fn LITE_enable_io_bin_dump(network: LiteNetwork, folder: *const c_char) -> c_int;
    pub fn LITE_get_model_io_info_by_path(
        path: *const c_char,
        config: LiteConfig,
        io: *mut LiteNetworkIO,
    ) -> c_int;
    pub fn LITE_get_model_io_info_by_memory(
        model: *const c_void,
        size: usize,
        config: LiteConfig,
        io: *mut LiteNetworkIO,
    ) -> c_int;
}
