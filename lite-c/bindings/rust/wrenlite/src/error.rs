use std::ffi::{CStr, c_int};
use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
}

/// The failures that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A [`Canceller`](crate::Canceller) stopped the run.
    Cancelled,
    /// The load or run took longer than its timeout.
    TimedOut,
    /// Any other failure.
    Other,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match self.message.as_str() {
            "cancelled" => ErrorKind::Cancelled,
            message if message.starts_with("timed out") => ErrorKind::TimedOut,
            _ => ErrorKind::Other,
        }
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
    let message = unsafe { CStr::from_ptr(wrenlite_sys::LITE_get_last_error()) };
    Err(Error::new(message.to_string_lossy()))
}
