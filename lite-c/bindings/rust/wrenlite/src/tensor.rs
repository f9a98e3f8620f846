use std::ffi::c_void;
use std::marker::PhantomData;
use std::{array, fmt, slice};

use wrenlite_sys::{self as sys, WRENLITE_MAX_RANK as MAX_RANK};

use crate::{DataType, Element, Error, Result};

/// An element type, and a shape whose size in bytes a slice can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) data_type: DataType,
    rank: usize,
    extents: [usize; MAX_RANK],
}

impl Layout {
    pub(crate) fn of<T: Element>(shape: &[usize]) -> Result<Self> {
        if shape.len() > MAX_RANK {
            return Err(Error::bad_input(format!(
                "the shape {shape:?} has more than {MAX_RANK} axes"
            )));
        }
        let bound = shape.iter().try_fold(size_of::<T>(), |bytes, &n| bytes.checked_mul(n.max(1)));
        if bound.is_none_or(|bytes| isize::try_from(bytes).is_err()) {
            return Err(Error::bad_input(format!("the shape {shape:?} is too large")));
        }
        let extents = array::from_fn(|axis| shape.get(axis).copied().unwrap_or(0));
        Ok(Self { data_type: T::DATA_TYPE, rank: shape.len(), extents })
    }

    pub(crate) fn from_c(array: sys::WrenliteArray) -> Result<Self> {
        Ok(Self {
            data_type: DataType::from_code(array.data_type)?,
            rank: array.rank as _,
            extents: array.shape.map(|extent| extent as _),
        })
    }

    pub(crate) fn to_c(self, data: *mut c_void) -> sys::WrenliteArray {
        sys::WrenliteArray {
            data,
            data_type: self.data_type.code(),
            rank: self.rank as _,
            shape: self.extents.map(|extent| extent as _),
        }
    }

    fn check_type<T: Element>(&self) -> Result<()> {
        let (held, asked) = (self.data_type, T::DATA_TYPE);
        if held != asked {
            return Err(Error::bad_input(format!("the tensor holds {held}, not {asked}")));
        }
        Ok(())
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.extents[..self.rank]
    }

    pub(crate) fn element_count(&self) -> usize {
        self.shape().iter().product()
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", self.data_type, self.shape())
    }
}

/// Borrowed, row-major elements with a shape: an input of [`run_with`](crate::Network::run_with), or
/// of an [`Operator`](crate::Operator).
#[derive(Clone, Copy, Debug)]
pub struct TensorView<'a> {
    layout: Layout,
    data: *const c_void,
    elements: PhantomData<&'a [u8]>,
}

// SAFETY: it is a shared slice of an `Element`, and those are `Sync`.
unsafe impl Send for TensorView<'_> {}
// SAFETY: as above.
unsafe impl Sync for TensorView<'_> {}

impl<'a> TensorView<'a> {
    /// Fails unless the elements fill the shape.
    pub fn new<T: Element>(elements: &'a [T], shape: &[usize]) -> Result<Self> {
        let layout = Layout::of::<T>(shape)?;
        let (needed, given) = (layout.element_count(), elements.len());
        if needed != given {
            return Err(Error::bad_input(format!(
                "the shape {shape:?} needs {needed} elements, not {given}"
            )));
        }
        // SAFETY: just checked.
        Ok(unsafe { Self::from_raw(layout, elements.as_ptr().cast()) })
    }

    /// A tensor of rank 0.
    pub fn scalar<T: Element>(value: &'a T) -> Self {
        Self::new(slice::from_ref(value), &[]).expect("a scalar has one element")
    }

    /// # Safety
    /// `data` is null or points to the elements that `layout` describes, and they do not change during `'a`.
    pub(crate) unsafe fn from_raw(layout: Layout, data: *const c_void) -> Self {
        Self { layout, data, elements: PhantomData }
    }

    pub(crate) fn to_c(self) -> sys::WrenliteArray {
        self.layout.to_c(self.data.cast_mut())
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.layout.data_type
    }

    /// The extent of each axis. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The elements in row-major order. Fails unless `T` is their type.
    pub fn as_slice<T: Element>(&self) -> Result<&'a [T]> {
        self.layout.check_type::<T>()?;
        let count = self.layout.element_count();
        if count == 0 {
            return Ok(&[]);
        }
        if self.data.is_null() {
            return Err(Error::bad_input("only the type and shape of the tensor are known"));
        }
        // SAFETY: a bool is one byte, and all bytes are valid as u8.
        let bytes = || unsafe { slice::from_raw_parts(self.data.cast::<u8>(), count) };
        if T::DATA_TYPE == DataType::Bool && bytes().iter().any(|&byte| byte > 1) {
            return Err(Error::bad_input("the tensor holds a bool that is neither 0 nor 1"));
        }
        // SAFETY: the type is right, and the elements are aligned and valid during `'a`.
        Ok(unsafe { slice::from_raw_parts(self.data.cast(), count) })
    }
}

/// The memory of a result.
#[derive(Debug)]
struct Allocation(*mut c_void);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from wrenlite_run_into, and has no other owner.
        unsafe { sys::wrenlite_free(self.0) }
    }
}

/// A result. It owns its elements, so it outlives later runs and the network.
#[derive(Debug)]
pub struct Tensor {
    layout: Layout,
    data: Allocation,
}

// SAFETY: any thread may free the memory.
unsafe impl Send for Tensor {}
// SAFETY: nothing writes to the memory.
unsafe impl Sync for Tensor {}

impl Tensor {
    /// # Safety
    /// `array` is an output of a successful `wrenlite_run_into`, and nothing else will free it.
    pub(crate) unsafe fn adopt(array: sys::WrenliteArray) -> Result<Self> {
        let data = Allocation(array.data);
        let layout = Layout::from_c(array)?;
        if layout.data_type == DataType::Bool {
            // A model file can hold any byte as a bool, but Rust allows only 0 and 1.
            // SAFETY: the memory is ours, and has a byte for each element.
            let bytes = unsafe { slice::from_raw_parts_mut(data.0.cast(), layout.element_count()) };
            bytes.iter_mut().for_each(|byte: &mut u8| *byte = u8::from(*byte != 0));
        }
        Ok(Self { layout, data })
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.layout.data_type
    }

    /// The extent of each axis. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The elements in row-major order. Fails unless `T` is their type.
    ///
    /// The slice cannot outlive the tensor:
    ///
    /// ```compile_fail,E0505
    /// # fn f(tensor: wrenlite::Tensor) -> wrenlite::Result<f32> {
    /// let elements = tensor.as_slice::<f32>()?;
    /// drop(tensor);
    /// Ok(elements[0])
    /// # }
    /// ```
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.layout.check_type::<T>()?;
        // SAFETY: the type is right, and a result is aligned, filled and never null.
        Ok(unsafe { slice::from_raw_parts(self.data.0.cast(), self.layout.element_count()) })
    }

    /// The tensor as an input, such as the state of a streaming model for its next run.
    pub fn view(&self) -> TensorView<'_> {
        // SAFETY: the elements never change.
        unsafe { TensorView::from_raw(self.layout, self.data.0) }
    }
}
