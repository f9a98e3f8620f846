//! Custom operators: the application's code for nodes that the library does not know.

use std::any::Any;
use std::ffi::{CStr, CString, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use wrenlite_sys as sys;

use crate::error::check;
use crate::tensor::Layout;
use crate::{DataType, Element, Error, Result, TensorView};

/// An error, or a panic, makes the run fail with its message.
pub type OperatorResult = std::result::Result<(), Box<dyn std::error::Error>>;

/// An operator for [`register_operator`]. Its methods are called on the thread of each run.
pub trait Operator: Send + Sync + 'static {
    /// Bit i is set if `infer` reads the elements of input i.
    const SHAPE_INPUTS: u32 = 0;

    /// Sets the outputs' types, always the same for the same inputs. Those that it leaves out may
    /// have any shape in `compute`, and the rest of the model is then planned for that.
    fn infer(&self, _node: &Node, _outputs: &mut OutputTypes) -> OperatorResult {
        Ok(())
    }

    /// Opens and fills each output.
    fn compute(&self, node: &Node, outputs: &mut OutputMemory) -> OperatorResult;
}

/// The value of a node's attribute.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Attribute<'a> {
    Float(f32),
    Int(i64),
    String(&'a [u8]),
    Tensor(TensorView<'a>),
    Floats(&'a [f32]),
    Ints(&'a [i64]),
    Strings(Vec<&'a [u8]>),
}

/// A node's inputs and attributes, during one call.
#[derive(Debug)]
pub struct Node<'a> {
    version: i64,
    attributes: &'a [sys::WrenliteAttribute],
    inputs: &'a [sys::WrenliteArray],
}

impl<'a> Node<'a> {
    /// The version of the operator's domain that the model imports.
    pub fn version(&self) -> i64 {
        self.version
    }

    /// How many inputs it has, with those that it leaves out.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// Fails if the node leaves it out. In `infer`, only those in
    /// [`SHAPE_INPUTS`](Operator::SHAPE_INPUTS) have elements.
    pub fn input(&self, index: usize) -> Result<TensorView<'a>> {
        let array = self.inputs.get(index).filter(|array| array.rank >= 0);
        view(array.ok_or_else(|| Error::bad_input(format!("input {index} is missing")))?)
    }

    /// `None` if the node has none of this name.
    pub fn attribute(&self, name: &str) -> Option<Attribute<'a>> {
        // SAFETY: a name ends with 0.
        let name_of = |each: &sys::WrenliteAttribute| unsafe { CStr::from_ptr(each.name) };
        let found =
            self.attributes.iter().find(|each| name_of(each).to_bytes() == name.as_bytes())?;
        // SAFETY: the strings last as long as the call.
        let mut strings = unsafe { list(found.strings, found.string_count) }
            .iter()
            // SAFETY: as above.
            .map(|text| unsafe { list(text.data.cast::<u8>(), text.size) });
        let numbers = || view(&found.numbers).ok();
        Some(match found.kind {
            sys::WRENLITE_ATTRIBUTE_FLOAT => Attribute::Float(numbers()?.as_slice().ok()?[0]),
            sys::WRENLITE_ATTRIBUTE_INT => Attribute::Int(numbers()?.as_slice().ok()?[0]),
            sys::WRENLITE_ATTRIBUTE_FLOATS => Attribute::Floats(numbers()?.as_slice().ok()?),
            sys::WRENLITE_ATTRIBUTE_INTS => Attribute::Ints(numbers()?.as_slice().ok()?),
            sys::WRENLITE_ATTRIBUTE_STRING => Attribute::String(strings.next()?),
            sys::WRENLITE_ATTRIBUTE_STRINGS => Attribute::Strings(strings.collect()),
            _ => Attribute::Tensor(numbers()?),
        })
    }
}

/// Where [`Operator::infer`] gives its answer.
#[derive(Debug)]
pub struct OutputTypes(*mut sys::WrenliteOperatorCall);

impl OutputTypes {
    /// How many outputs the node has.
    pub fn count(&self) -> usize {
        // SAFETY: the call outlives this.
        unsafe { (*self.0).output_count }
    }

    /// Fails if the node has no such output.
    pub fn set(&mut self, index: usize, data_type: DataType, shape: &[usize]) -> Result<()> {
        if index >= self.count() {
            return Err(Error::bad_input(format!("the node has no output {index}")));
        }
        let mut layout = Layout::of::<u8>(shape)?;
        layout.data_type = data_type;
        // SAFETY: the index is in range, and nothing else refers to the outputs.
        unsafe { *(*self.0).outputs.add(index) = layout.to_c(ptr::null_mut()) };
        Ok(())
    }
}

/// Where [`Operator::compute`] writes.
#[derive(Debug)]
pub struct OutputMemory(OutputTypes);

impl OutputMemory {
    /// How many outputs the node has.
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// The elements of an output, as zeros. Its type and shape must be any that `infer` gave.
    pub fn open<T: Element>(&mut self, index: usize, shape: &[usize]) -> Result<&mut [T]> {
        self.0.set(index, T::DATA_TYPE, shape)?;
        let (call, count) = (self.0.0, shape.iter().product());
        // SAFETY: the call is in progress.
        check(unsafe { sys::wrenlite_open_output(call, index) })?;
        // SAFETY: the memory is aligned, not null, of this size, and apart from the inputs.
        unsafe {
            let first = (*(*call).outputs.add(index)).data.cast::<T>();
            first.write_bytes(0, count);
            Ok(slice::from_raw_parts_mut(first, count))
        }
    }
}

/// Defines an operator, such as `"com.example.Swish"`, for all later loads in this process. It
/// takes the place of any of that name, and is dropped once it is in no network and unregistered.
pub fn register_operator<O: Operator>(name: &str, operator: O) -> Result<()> {
    let name = c_name(name)?;
    let user_data = Box::into_raw(Box::new(operator)).cast();
    let definition = sys::WrenliteOperator {
        name: name.as_ptr(),
        infer: Some(infer::<O>),
        shape_inputs: O::SHAPE_INPUTS,
        compute: Some(compute::<O>),
        user_data,
        release: Some(release::<O>),
    };
    // SAFETY: the callbacks take `user_data` for what it is, which a failure leaves with us.
    unsafe {
        check(sys::wrenlite_register_operator(&definition)).inspect_err(|_| release::<O>(user_data))
    }
}

/// Networks that are loaded keep the operator.
pub fn unregister_operator(name: &str) -> Result<()> {
    // SAFETY: the name ends with 0.
    check(unsafe { sys::wrenlite_unregister_operator(c_name(name)?.as_ptr()) })
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::bad_input(format!("the name {name:?} holds a null byte")))
}

fn view(array: &sys::WrenliteArray) -> Result<TensorView<'_>> {
    // SAFETY: the elements last as long as the array, and do not change.
    Ok(unsafe { TensorView::from_raw(Layout::from_c(*array)?, array.data) })
}

/// # Safety
/// As `slice::from_raw_parts`, but an empty list may have any address.
unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

fn panic_message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    format!("it panicked: {}", text.unwrap_or("with no message"))
}

/// # Safety
/// `call` is in progress, and its user data is an `O`.
unsafe fn serve<O: Operator>(
    call: *mut sys::WrenliteOperatorCall,
    work: impl FnOnce(&O, &Node) -> OperatorResult,
) -> c_int {
    // SAFETY: the caller's promise.
    let (operator, node) = unsafe {
        let given = *call;
        let attributes = list(given.attributes, given.attribute_count);
        let inputs = list(given.inputs, given.input_count);
        (&*given.user_data.cast::<O>(), Node { version: given.version, attributes, inputs })
    };
    let attempt = || work(operator, &node).map_err(|error| error.to_string());
    let message = match panic::catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(())) => return 0,
        Ok(Err(message)) => message,
        Err(payload) => panic_message(&*payload),
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    // SAFETY: the message ends with 0.
    unsafe { sys::wrenlite_fail_operator(call, message.as_ptr()) }
}

unsafe extern "C" fn infer<O: Operator>(call: *mut sys::WrenliteOperatorCall) -> c_int {
    // SAFETY: register_operator paired this function with an `O`.
    unsafe { serve(call, |operator: &O, node| operator.infer(node, &mut OutputTypes(call))) }
}

unsafe extern "C" fn compute<O: Operator>(call: *mut sys::WrenliteOperatorCall) -> c_int {
    let mut outputs = OutputMemory(OutputTypes(call));
    // SAFETY: as in `infer`.
    unsafe { serve(call, |operator: &O, node| operator.compute(node, &mut outputs)) }
}

unsafe extern "C" fn release<O: Operator>(user_data: *mut c_void) {
    // SAFETY: it is the box from register_operator, and this is the last use of it.
    let operator = unsafe { Box::from_raw(user_data.cast::<O>()) };
    // The panic hook has reported it, and there is no run to fail.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(operator)));
}
