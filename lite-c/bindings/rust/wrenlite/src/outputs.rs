use std::ops::Deref;
use std::sync::Arc;

use crate::{Port, Result, Tensor, port};

/// The results of one run. As a slice, they are in the order of [`outputs`](crate::Network::outputs),
/// or as they were named.
#[derive(Debug)]
pub struct Outputs {
    pub(crate) ports: Arc<[Port]>,
    pub(crate) tensors: Vec<Tensor>,
}

impl Outputs {
    /// The output with this name.
    pub fn get(&self, name: &str) -> Result<&Tensor> {
        Ok(&self.tensors[port::find(&self.ports, "output", name)?])
    }
}

impl Deref for Outputs {
    type Target = [Tensor];

    fn deref(&self) -> &[Tensor] {
        &self.tensors
    }
}

impl IntoIterator for Outputs {
    type Item = Tensor;
    type IntoIter = std::vec::IntoIter<Tensor>;

    fn into_iter(self) -> Self::IntoIter {
        self.tensors.into_iter()
    }
}
