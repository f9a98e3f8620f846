//! `lite-c/global_c.h`

use core::ffi::{c_char, c_int, c_void};

use crate::*;

pub type LiteDecryptionFunc = Option<
    unsafe extern "C" fn(
        input: *const c_void,
        input_size: usize,
        key: *const u8,
        key_size: usize,
        output: *const c_void,
    ) -> usize,
>;

pub type LiteParseInfoFunc = Option<
    unsafe extern "C" fn(
        info: *const c_void,
        info_size: usize,
        model_name: *const c_char,
        config: *mut LiteConfig,
        io: *mut LiteNetworkIO,
        device_id: *mut c_int,
        threads: *mut usize,
        is_inplace: *mut c_int,
        use_tensorrt: *mut c_int,
    ) -> c_int,
>;

unsafe extern "C" {
    pub fn LITE_get_version(major: *mut c_int, minor: *mut c_int, patch: *mut c_int) -> c_int;
    pub fn LITE_get_last_error() -> *const c_char;
    pub fn LITE_get_last_error_code() -> ErrorCode;
    pub fn LITE_clear_last_error();
    pub fn LITE_set_log_level(level: LiteLogLevel) -> c_int;
    pub fn LITE_get_log_level(level: *mut LiteLogLevel) -> c_int;
    pub fn LITE_get_device_count(device_type: LiteDeviceType, count: *mut usize) -> c_int;
    pub fn LITE_try_coalesce_all_free_memory() -> c_int;
    pub fn LITE_register_decryption_and_key(
        name: *const c_char,
        decrypt: LiteDecryptionFunc,
        key: *const u8,
        key_size: usize,
    ) -> c_int;
    pub fn LITE_update_decryption_or_key(
        name: *const c_char,
        decrypt: LiteDecryptionFunc,
        key: *const u8,
        key_size: usize,
    ) -> c_int;
    pub fn LITE_register_parse_info_func(name: *const c_char, parse: LiteParseInfoFunc) -> c_int;
    pub fn LITE_set_persistent_cache(path: *const c_char, always_sync: c_int) -> c_int;
    pub fn LITE_dump_persistent_cache(path: *const c_char) -> c_int;
    pub fn LITE_set_loader_lib_path(path: *const c_char) -> c_int;
    pub fn LITE_set_tensor_rt_cache(path: *const c_char) -> c_int;
    pub fn LITE_dump_tensor_rt_cache() -> c_int;
    pub fn LITE_register_memory_pair(
        virtual_address: *mut c_void,
        physical_address: *mut c_void,
        length: usize,
        device: LiteDeviceType,
        backend: LiteBackend,
    ) -> c_int;
    pub fn LITE_clear_memory_pair(
        virtual_address: *mut c_void,
        physical_address: *mut c_void,
        device: LiteDeviceType,
        backend: LiteBackend,
    ) -> c_int;
    pub fn LITE_lookup_physic_ptr(
        virtual_address: *mut c_void,
        physical_address: *mut *mut c_void,
        device: LiteDeviceType,
        backend: LiteBackend,
    ) -> c_int;
}
