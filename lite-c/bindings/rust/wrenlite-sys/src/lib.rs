//! The raw C API of Wrenlite. Most programs want the safe crate, `wrenlite`.
//!
//! Each module mirrors one C header, which documents its items; `docs/c-api.md` has the rules that
//! hold across calls. A function that returns `c_int` gives 0, or -1 with the cause in
//! [`LITE_get_last_error`].
//!
//! Enumerations are integer types with constants, since the library may return a value that an
//! older version of this crate does not know.

#![no_std]
#![allow(non_upper_case_globals)]

mod common_enum;
mod global;
mod network;
mod tensor;
mod wrenlite;

pub use common_enum::*;
pub use global::*;
pub use network::*;
pub use tensor::*;
pub use wrenlite::*;
