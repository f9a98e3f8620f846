//! `lite-c/tensor_c.h`

use core::ffi::{c_int, c_void};

use crate::*;

pub const LAYOUT_MAX_DIM: usize = 7;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteLayout {
    pub shapes: [usize; LAYOUT_MAX_DIM],
    pub ndim: usize,
    pub data_type: LiteDataType,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct LiteTensorDesc {
    pub is_pinned_host: c_int,
    pub layout: LiteLayout,
    pub device_type: LiteDeviceType,
    pub device_id: c_int,
}

pub type LiteTensor = *mut c_void;

unsafe extern "C" {
    pub safe static default_layout: LiteLayout;
    pub safe static default_desc: LiteTensorDesc;
    pub fn LITE_make_tensor(description: LiteTensorDesc, tensor: *mut LiteTensor) -> c_int;
    pub fn LITE_tensor_slice(
        tensor: LiteTensor,
        start: *const usize,
        end: *const usize,
        step: *const usize,
        count: usize,
        slice: *mut LiteTensor,
    ) -> c_int;
    pub fn LITE_tensor_concat(
        tensors: *mut LiteTensor,
        count: c_int,
        axis: c_int,
        device_type: LiteDeviceType,
        device_id: c_int,
        result: *mut LiteTensor,
    ) -> c_int;
    pub fn LITE_destroy_tensor(tensor: LiteTensor) -> c_int;
    pub fn LITE_set_tensor_layout(tensor: LiteTensor, layout: LiteLayout) -> c_int;
    pub fn LITE_reset_tensor_memory(tensor: LiteTensor, memory: *mut c_void, bytes: usize)
    -> c_int;
    pub fn LITE_reset_tensor(tensor: LiteTensor, layout: LiteLayout, memory: *mut c_void) -> c_int;
    pub fn LITE_tensor_reshape(tensor: LiteTensor, shape: *const c_int, rank: c_int) -> c_int;
    pub fn LITE_tensor_fill_zero(tensor: LiteTensor) -> c_int;
    pub fn LITE_tensor_copy(target: LiteTensor, source: LiteTensor) -> c_int;
    pub fn LITE_tensor_share_memory_with(target: LiteTensor, source: LiteTensor) -> c_int;
    pub fn LITE_get_tensor_memory(tensor: LiteTensor, data: *mut *mut c_void) -> c_int;
    pub fn LITE_get_tensor_memory_with_index(
        tensor: LiteTensor,
        index: *const usize,
        count: usize,
        data: *mut *mut c_void,
    ) -> c_int;
    pub fn LITE_get_tensor_total_size_in_byte(tensor: LiteTensor, bytes: *mut usize) -> c_int;
    pub fn LITE_get_tensor_layout(tensor: LiteTensor, layout: *mut LiteLayout) -> c_int;
    pub fn LITE_get_tensor_device_type(
        tensor: LiteTensor,
        device_type: *mut LiteDeviceType,
    ) -> c_int;
    pub fn LITE_get_tensor_device_id(tensor: LiteTensor, device_id: *mut c_int) -> c_int;
    pub fn LITE_is_pinned_host(tensor: LiteTensor, is_pinned_host: *mut c_int) -> c_int;
    pub fn LITE_is_memory_continue(tensor: LiteTensor, is_contiguous: *mut c_int) -> c_int;
}
