use std::ffi::c_void;
use std::slice;

use wrenlite_sys as sys;

use crate::tensor::Layout;
use crate::{DataType, Element, Error, Result};

/// The caller's memory for one output of [`run_into`](crate::Network::run_into).
#[derive(Debug)]
pub struct OutputBuffer<'a> {
    data_type: DataType,
    bytes: &'a mut [u8],
    result: Option<Layout>,
}

impl<'a> OutputBuffer<'a> {
    /// A run writes its result at the start of these elements, in row-major order.
    pub fn new<T: Element>(elements: &'a mut [T]) -> Self {
        let size = size_of_val(elements);
        // SAFETY: elements have no padding, and any bytes are valid but for `restore_bools`.
        let bytes = unsafe { slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), size) };
        Self { data_type: T::DATA_TYPE, bytes, result: None }
    }

    /// The shape of the result, if the last run succeeded.
    pub fn shape(&self) -> Option<&[usize]> {
        self.result.as_ref().map(Layout::shape)
    }

    /// The memory, which is never null, and its size. Call `restore_bools` after the run.
    pub(crate) fn lend(&mut self) -> (*mut c_void, usize) {
        self.result = None;
        (self.bytes.as_mut_ptr().cast(), self.bytes.len())
    }

    /// Even a run that failed may have written any byte, but Rust allows a bool only 0 and 1.
    pub(crate) fn restore_bools(&mut self) {
        if self.data_type == DataType::Bool {
            self.bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
    }

    pub(crate) fn accept(&mut self, name: &str, result: sys::WrenliteArray) -> Result<()> {
        let layout = Layout::from_c(result)?;
        let (held, given) = (layout.data_type, self.data_type);
        if held != given {
            return Err(Error::bad_input(format!("output {name:?} is {held}, not {given}")));
        }
        self.result = Some(layout);
        Ok(())
    }
}
