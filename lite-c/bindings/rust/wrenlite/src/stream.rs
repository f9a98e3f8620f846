use std::ops::{Deref, DerefMut};

use crate::handle::Source;
use crate::{Network, Port, Result, Tensor, TensorView, port};

/// An output that becomes an input of the next run. See [`Network::stream`].
#[derive(Clone, Copy)]
pub struct Tie<'a> {
    /// The input's name, which is also that of the state.
    pub input: &'a str,
    /// The output's name.
    pub output: &'a str,
    /// `None` is zeros of the declared shape.
    pub initial: Option<TensorView<'a>>,
}

/// A network that keeps its states, such as a KV cache, from run to run. It runs as any
/// [`Network`] does, without the tied inputs and outputs.
#[derive(Debug)]
pub struct Stream {
    network: Network,
    states: Vec<Port>,
}

impl Network {
    /// A stream on the same copy of the weights, with threads and limits of its own.
    pub fn stream(&self, ties: &[Tie]) -> Result<Stream> {
        let (mut resolved, mut states) = (Vec::new(), Vec::new());
        for tie in ties {
            let input = port::find(self.inputs(), "input", tie.input)?;
            resolved.push((input, port::find(self.outputs(), "output", tie.output)?, tie.initial));
            states.push(self.inputs()[input].clone());
        }
        let network = Self::open(self.settings(), Source::Stream(self.handle(), &resolved))?;
        Ok(Stream { network, states })
    }
}

impl Stream {
    /// The tied inputs.
    pub fn states(&self) -> &[Port] {
        &self.states
    }

    /// Gives all states their initial values again.
    pub fn reset(&mut self) -> Result<()> {
        self.network.idle_handle().reset_states()
    }

    /// A copy of a state.
    pub fn read(&mut self, name: &str) -> Result<Tensor> {
        let tie = port::find(&self.states, "state", name)?;
        self.network.idle_handle().read_state(tie)
    }

    /// Replaces a state with a copy of `value`.
    pub fn write(&mut self, name: &str, value: TensorView) -> Result<()> {
        let tie = port::find(&self.states, "state", name)?;
        self.network.idle_handle().write_state(tie, value)
    }

    /// Another stream, which goes on from the same states.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { network: self.network.try_clone()?, states: self.states.clone() })
    }
}

impl Deref for Stream {
    type Target = Network;

    fn deref(&self) -> &Network {
        &self.network
    }
}

impl DerefMut for Stream {
    fn deref_mut(&mut self) -> &mut Network {
        &mut self.network
    }
}
