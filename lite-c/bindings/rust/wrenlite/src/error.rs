use std::ffi::{CStr, c_int};
use std::fmt;

use wrenlite_sys as sys;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The failures that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input or an argument is wrong, or the model cannot run on these inputs.
    BadInput,
    /// The model cannot be read, or is not valid.
    BadModel,
    /// It needs an operator, type or device that this build or machine lacks.
    Unsupported,
    /// The memory limit or the system refused an allocation.
    OutOfMemory,
    /// A [`Canceller`](crate::Canceller) stopped the run.
    Cancelled,
    /// The load or run took longer than its timeout.
    TimedOut,
    /// Any other failure, such as a file that cannot be written.
    Other,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns the status of the call that this thread has just made into a result.
pub(crate) fn check(status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the text is never null, and is this thread's until its next call.
    let (kind, message) = unsafe {
        (sys::wrenlite_get_last_error_kind(), CStr::from_ptr(sys::LITE_get_last_error()))
    };
    let kind = match kind {
        sys::WRENLITE_ERROR_BAD_INPUT => ErrorKind::BadInput,
        sys::WRENLITE_ERROR_BAD_MODEL => ErrorKind::BadModel,
        sys::WRENLITE_ERROR_UNSUPPORTED => ErrorKind::Unsupported,
        sys::WRENLITE_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::WRENLITE_ERROR_TIMED_OUT => ErrorKind::TimedOut,
        sys::WRENLITE_ERROR_CANCELLED => ErrorKind::Cancelled,
        _ => ErrorKind::Other,
    };
    Err(Error::new(kind, message.to_string_lossy()))
}
