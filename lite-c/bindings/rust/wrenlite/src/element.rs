use std::fmt;

use wrenlite_sys as sys;

use crate::{Error, ErrorKind, Result};

/// The bits of an IEEE 754 half-precision float.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a bfloat16, which are the upper half of an `f32`'s.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Bf16(pub u16);

/// A Rust type that tensors can hold.
pub trait Element: sealed::Sealed + Copy + Send + Sync + 'static {
    /// What models call it.
    const DATA_TYPE: DataType;
}

mod sealed {
    /// The type has no padding, and all zeros is one of its values.
    pub trait Sealed {}
}

macro_rules! data_types {
    ($($variant:ident: $rust:ty, $name:literal, $code:ident;)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DataType {
            $(#[doc = concat!("[`", stringify!($rust), "`]")] $variant,)*
        }

        impl DataType {
            pub(crate) fn from_code(code: sys::LiteDataType) -> Result<Self> {
                match code {
                    $(sys::$code => Ok(Self::$variant),)*
                    _ => Err(Error::new(ErrorKind::Unsupported, format!("data type {code} is newer than this crate"))),
                }
            }

            pub(crate) fn code(self) -> sys::LiteDataType {
                match self {
                    $(Self::$variant => sys::$code,)*
                }
            }
        }

        impl fmt::Display for DataType {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self {
                    $(Self::$variant => $name,)*
                })
            }
        }

        $(
            impl sealed::Sealed for $rust {}
            impl Element for $rust {
                const DATA_TYPE: DataType = DataType::$variant;
            }
        )*
    };
}

data_types! {
    F32: f32, "float32", LITE_FLOAT;
    F64: f64, "float64", LITE_DOUBLE;
    F16: F16, "float16", LITE_HALF;
    Bf16: Bf16, "bfloat16", LITE_BFLOAT16;
    I8: i8, "int8", LITE_INT8;
    I16: i16, "int16", LITE_INT16;
    I32: i32, "int32", LITE_INT;
    I64: i64, "int64", LITE_INT64;
    U8: u8, "uint8", LITE_UINT8;
    U16: u16, "uint16", LITE_UINT16;
    U32: u32, "uint32", LITE_UINT32;
    U64: u64, "uint64", LITE_UINT64;
    Bool: bool, "bool", LITE_BOOL;
}
