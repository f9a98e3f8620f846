//! Runs ONNX, MegEngine and `.wren` models with Wrenlite, a small inference runtime.
//!
//! ```
//! # std::env::set_current_dir("../../../..").unwrap();
//! use wrenlite::Network;
//!
//! let mut network = Network::builder().threads(2).load("example/classifier/fashion.onnx")?;
//! network.input_mut::<f32>("picture", &[1, 1, 28, 28])?.fill(0.5);
//! let outputs = network.run()?;
//! let probabilities: &[f32] = outputs.get("probabilities")?.as_slice()?;
//! assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
//! # Ok::<(), wrenlite::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read inputs where they lie | [`Network::run_with`] |
//! | Compute some outputs only, or write them to your own memory | [`Network::run_only`], [`Network::run_into`] |
//! | Await a run, on any executor | [`Network::run_async`] |
//! | Serve many threads or tasks from one copy of the weights | [`Pool`] |
//! | Keep a KV cache, or other state, from run to run | [`Network::stream`] |
//! | Stop a run | [`Network::canceller`], [`Network::set_timeout`] |
//! | Supply an operator that the library lacks | [`register_operator`] |
//!
//! No panic can unwind into the library: one in an [`Operator`] becomes the run's error.

mod builder;
mod element;
mod error;
mod handle;
mod inputs;
mod network;
mod operator;
mod output_buffer;
mod outputs;
mod pool;
mod port;
mod stream;
mod sync;
mod tensor;
mod worker;

pub use builder::{Builder, Device, Precision};
pub use element::{Bf16, DataType, Element, F16};
pub use error::{Error, ErrorKind, Result};
pub use network::{Canceller, Network};
pub use operator::{
    Attribute, Node, Operator, OperatorResult, OutputMemory, OutputTypes, register_operator,
    unregister_operator,
};
pub use output_buffer::OutputBuffer;
pub use outputs::Outputs;
pub use pool::{Lease, Pool};
pub use port::{Extent, Port};
pub use stream::{Stream, Tie};
pub use tensor::{Tensor, TensorView};
pub use worker::Run;
