//! `lite-c/wrenlite_c.h`

use core::ffi::{c_char, c_int, c_uint, c_void};

use crate::*;

pub const WRENLITE_MAX_RANK: usize = 8;

pub type WrenlitePrecision = c_uint;
pub const WRENLITE_PRECISION_FLOAT32: WrenlitePrecision = 0;
pub const WRENLITE_PRECISION_BFLOAT16: WrenlitePrecision = 1;
pub const WRENLITE_PRECISION_TF32: WrenlitePrecision = 2;
pub const WRENLITE_PRECISION_FLOAT16: WrenlitePrecision = 3;

pub type WrenliteInterruptCallback = Option<unsafe extern "C" fn(user_data: *mut c_void) -> c_int>;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WrenlitePort {
    pub name: *const c_char,
    pub has_data_type: c_int,
    pub data_type: LiteDataType,
    pub rank: c_int,
    pub shape_is_example: c_int,
    pub shape: [i64; WRENLITE_MAX_RANK],
    pub axis_names: [*const c_char; WRENLITE_MAX_RANK],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WrenliteMetadata {
    pub key: *const c_char,
    pub text: *const c_char,
    pub text_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WrenliteArray {
    pub data: *mut c_void,
    pub data_type: LiteDataType,
    pub rank: c_int,
    pub shape: [i64; WRENLITE_MAX_RANK],
}

unsafe extern "C" {
    pub fn wrenlite_set_precision(network: LiteNetwork, precision: WrenlitePrecision) -> c_int;
    pub fn wrenlite_load_mapped(network: LiteNetwork, path: *const c_char) -> c_int;
    pub fn wrenlite_load_borrowed(network: LiteNetwork, model: *const c_void, size: usize)
    -> c_int;
    pub fn wrenlite_save_prepacked(
        network: LiteNetwork,
        path: *const c_char,
        instruction_sets: *const c_char,
    ) -> c_int;
    pub fn wrenlite_cancel(network: LiteNetwork) -> c_int;
    pub fn wrenlite_set_timeout(network: LiteNetwork, seconds: f64) -> c_int;
    pub fn wrenlite_set_memory_limit(network: LiteNetwork, bytes: usize) -> c_int;
    pub fn wrenlite_set_interrupt_callback(
        network: LiteNetwork,
        callback: WrenliteInterruptCallback,
        user_data: *mut c_void,
    ) -> c_int;
    pub fn wrenlite_get_inputs(
        network: LiteNetwork,
        count: *mut usize,
        inputs: *mut WrenlitePort,
    ) -> c_int;
    pub fn wrenlite_get_outputs(
        network: LiteNetwork,
        count: *mut usize,
        outputs: *mut WrenlitePort,
    ) -> c_int;
    pub fn wrenlite_get_metadata(
        network: LiteNetwork,
        count: *mut usize,
        entries: *mut WrenliteMetadata,
    ) -> c_int;
    pub fn wrenlite_run(
        network: LiteNetwork,
        inputs: *const WrenliteArray,
        input_count: usize,
        outputs: *mut WrenliteArray,
        output_count: usize,
    ) -> c_int;
    pub fn wrenlite_free(data: *mut c_void);
    pub fn wrenlite_save_prepacked_for(
        network: LiteNetwork,
        path: *const c_char,
        instruction_sets: *const c_char,
        inputs: *const WrenliteArray,
        input_count: usize,
    ) -> c_int;
}
