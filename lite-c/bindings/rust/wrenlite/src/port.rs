use std::ffi::{CStr, c_char};

use wrenlite_sys as sys;

use crate::{DataType, Error, Result};

/// An input or output, as the model declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// Bytes that are not UTF-8 appear as U+FFFD.
    pub name: String,
    /// `None` if the model leaves it open.
    pub data_type: Option<DataType>,
    /// `None` if even the rank is open. A scalar's is empty.
    pub shape: Option<Vec<Extent>>,
}

/// The declared size of one axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This many elements.
    Fixed(usize),
    /// Any number, which the model may have a name for, such as "batch".
    Open(Option<String>),
}

impl Port {
    /// # Safety
    /// The library filled in `port`, for a network that still exists.
    pub(crate) unsafe fn from_c(port: &sys::WrenlitePort) -> Result<Self> {
        // SAFETY: the strings belong to that network.
        let text = |text: *const c_char| unsafe { CStr::from_ptr(text) }.to_string_lossy().into();
        let extent = |axis: usize| match usize::try_from(port.shape[axis]) {
            Ok(size) => Extent::Fixed(size),
            Err(_) if port.axis_names[axis].is_null() => Extent::Open(None),
            Err(_) => Extent::Open(Some(text(port.axis_names[axis]))),
        };
        let data_type = (port.has_data_type != 0).then(|| DataType::from_code(port.data_type));
        Ok(Self {
            name: text(port.name),
            data_type: data_type.transpose()?,
            shape: usize::try_from(port.rank).ok().map(|rank| (0..rank).map(extent).collect()),
        })
    }
}

/// The position of the port with this name, or an error that lists the names there are.
pub(crate) fn find(ports: &[Port], role: &str, name: &str) -> Result<usize> {
    ports.iter().position(|port| port.name == name).ok_or_else(|| {
        let names: Vec<_> = ports.iter().map(|port| &port.name).collect();
        Error::bad_input(format!("there is no {role} {name:?}: the model has {names:?}"))
    })
}
