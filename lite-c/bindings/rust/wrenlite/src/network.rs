use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use wrenlite_sys as sys;

use crate::handle::{self, Handle, Source};
use crate::inputs::{self, InputBuffer};
use crate::worker::Worker;
use crate::{Builder, Element, Error, OutputBuffer, Outputs, Port, Result, Run, TensorView, port};

/// What stays the same from run to run, and is shared with the worker's jobs.
struct Model {
    handle: Arc<Handle>,
    inputs: Vec<Port>,
    outputs: Arc<[Port]>,
    metadata: BTreeMap<String, String>,
}

impl Model {
    fn run(&self, buffers: &[InputBuffer], given: &[(&str, TensorView)]) -> Result<Outputs> {
        let views = inputs::gather(&self.inputs, buffers, given)?;
        let tensors = self.handle.run(&views, 0..self.outputs.len())?;
        Ok(Outputs { ports: Arc::clone(&self.outputs), tensors })
    }
}

/// A loaded model. It does one run at a time; a [`Pool`](crate::Pool) does several.
pub struct Network {
    model: Arc<Model>,
    buffers: Arc<Vec<InputBuffer>>,
    settings: Builder,
    worker: Worker,
}

impl Network {
    /// Settings to load a model with.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Opens an ONNX, `.mge` or `.wren` file, to run on one thread of the CPU.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().load(path)
    }

    pub(crate) fn open(settings: Builder, source: Source) -> Result<Self> {
        let handle = Arc::new(Handle::open(&settings, source)?);
        let model = Model {
            inputs: handle.ports(sys::wrenlite_get_inputs)?,
            outputs: handle.ports(sys::wrenlite_get_outputs)?.into(),
            metadata: handle.metadata()?,
            handle: Arc::clone(&handle),
        };
        let buffers = Arc::new(vec![InputBuffer::default(); model.inputs.len()]);
        Ok(Self { model: Arc::new(model), buffers, settings, worker: Worker::new(handle) })
    }

    /// Another network with the same settings, on the same copy of the weights.
    pub fn try_clone(&self) -> Result<Self> {
        Self::open(self.settings, Source::Weights(&self.model.handle))
    }

    /// The model's inputs.
    pub fn inputs(&self) -> &[Port] {
        &self.model.inputs
    }

    /// The model's outputs.
    pub fn outputs(&self) -> &[Port] {
        &self.model.outputs
    }

    /// The texts that the author of an ONNX model stored in it, such as labels.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.model.metadata
    }

    /// Gives an input this shape, and returns its elements to fill, in row-major order. They keep
    /// their values from run to run, and become zero when the shape changes.
    ///
    /// The slice cannot be used during a run:
    ///
    /// ```compile_fail,E0499
    /// # fn f(mut network: wrenlite::Network) -> wrenlite::Result<()> {
    /// let x = network.input_mut::<f32>("x", &[4])?;
    /// let run = network.run_async();
    /// x[0] = 1.0;
    /// # Ok(()) }
    /// ```
    ///
    /// Nor once the network is gone:
    ///
    /// ```compile_fail,E0505
    /// # fn f(mut network: wrenlite::Network) -> wrenlite::Result<()> {
    /// let x = network.input_mut::<f32>("x", &[4])?;
    /// drop(network);
    /// x[0] = 1.0;
    /// # Ok(()) }
    /// ```
    pub fn input_mut<T: Element>(&mut self, name: &str, shape: &[usize]) -> Result<&mut [T]> {
        let index = port::find(self.inputs(), "input", name)?;
        let given = T::DATA_TYPE;
        if let Some(wanted) = self.inputs()[index].data_type.filter(|&wanted| wanted != given) {
            return Err(Error::bad_input(format!("input {name:?} must be {wanted}, not {given}")));
        }
        self.buffers_mut()[index].elements_mut(shape)
    }

    /// Runs the model on this thread, on the inputs that [`input_mut`](Self::input_mut) set.
    pub fn run(&mut self) -> Result<Outputs> {
        self.run_with(&[])
    }

    /// The same, but the inputs that are named here are read where they lie, for this run only.
    ///
    /// ```
    /// # std::env::set_current_dir("../../../..").unwrap();
    /// # use wrenlite::{Network, TensorView};
    /// let mut network = Network::load("example/classifier/fashion.onnx")?;
    /// let pixels = vec![0.5f32; 28 * 28];
    /// let outputs = network.run_with(&[("picture", TensorView::new(&pixels, &[1, 1, 28, 28])?)])?;
    /// assert_eq!(outputs[0].shape(), [1, 10]);
    /// # Ok::<(), wrenlite::Error>(())
    /// ```
    pub fn run_with(&mut self, inputs: &[(&str, TensorView)]) -> Result<Outputs> {
        self.worker.stop();
        self.model.run(&self.buffers, inputs)
    }

    /// As [`run_with`](Self::run_with), but it gives these outputs, in this order, and computes only
    /// what they need.
    pub fn run_only(&mut self, inputs: &[(&str, TensorView)], outputs: &[&str]) -> Result<Outputs> {
        self.worker.stop();
        let views = inputs::gather(self.inputs(), &self.buffers, inputs)?;
        let find = |name: &&str| port::find(self.outputs(), "output", name);
        let indices = outputs.iter().map(find).collect::<Result<Vec<_>>>()?;
        let ports = indices.iter().map(|&index| self.outputs()[index].clone()).collect();
        Ok(Outputs { ports, tensors: self.model.handle.run(&views, indices.into_iter())? })
    }

    /// As [`run_only`](Self::run_only), but into the caller's memory. It fails if an output has
    /// another type than its buffer, or does not fit.
    ///
    /// ```
    /// # std::env::set_current_dir("../../../..").unwrap();
    /// # use wrenlite::{Network, OutputBuffer};
    /// let mut network = Network::load("example/classifier/fashion.onnx")?;
    /// network.input_mut::<f32>("picture", &[1, 1, 28, 28])?.fill(0.5);
    /// let mut probabilities = [0f32; 10];
    /// network.run_into(&[], &mut [("probabilities", OutputBuffer::new(&mut probabilities))])?;
    /// assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    /// # Ok::<(), wrenlite::Error>(())
    /// ```
    pub fn run_into(
        &mut self,
        inputs: &[(&str, TensorView)],
        outputs: &mut [(&str, OutputBuffer)],
    ) -> Result<()> {
        self.worker.stop();
        let views = inputs::gather(self.inputs(), &self.buffers, inputs)?;
        let mut raw = Vec::with_capacity(outputs.len());
        for (name, buffer) in outputs.iter_mut() {
            let (memory, capacity) = buffer.lend();
            raw.push(handle::output(port::find(self.outputs(), "output", name)?, memory, capacity));
        }
        // SAFETY: each buffer borrows its memory mutably.
        let outcome = unsafe { self.model.handle.run_into(&views, &mut raw) };
        outputs.iter_mut().for_each(|(_, buffer)| buffer.restore_bools());
        outcome?;
        outputs
            .iter_mut()
            .zip(raw)
            .try_for_each(|((name, buffer), raw)| buffer.accept(name, raw.result))
    }

    /// Starts a run on the network's own thread, at once, and returns a future for its results.
    /// It needs nothing from the executor but its waker.
    ///
    /// ```
    /// # use wrenlite::{Network, Result};
    /// async fn classify(network: &mut Network, pixels: &[f32; 28 * 28]) -> Result<Vec<f32>> {
    ///     network.input_mut("picture", &[1, 1, 28, 28])?.copy_from_slice(pixels);
    ///     let outputs = network.run_async().await?;
    ///     Ok(outputs.get("probabilities")?.as_slice()?.to_vec())
    /// }
    /// # let mut network = Network::load("../../../../example/classifier/fashion.onnx")?;
    /// # let mut future = std::pin::pin!(classify(&mut network, &[0.5; 28 * 28]));
    /// # let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    /// # let probabilities = loop {
    /// #     if let std::task::Poll::Ready(result) = future.as_mut().poll(&mut context) { break result? }
    /// # };
    /// # assert_eq!(probabilities.len(), 10);
    /// # Ok::<(), wrenlite::Error>(())
    /// ```
    ///
    /// The network cannot be used until the future is gone:
    ///
    /// ```compile_fail,E0499
    /// # async fn f(mut network: wrenlite::Network) -> wrenlite::Result<()> {
    /// let run = network.run_async();
    /// network.input_mut::<f32>("x", &[4])?;
    /// run.await?;
    /// # Ok(()) }
    /// ```
    pub fn run_async(&mut self) -> Run<'_> {
        let (model, buffers) = (Arc::clone(&self.model), Arc::clone(&self.buffers));
        self.worker.start(Box::new(move || model.run(&buffers, &[])))
    }

    /// Something with which another thread can stop this network's runs.
    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::downgrade(&self.model.handle))
    }

    /// Makes each later run fail once it has taken this long.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) -> Result<()> {
        self.model.handle.set_timeout(timeout)?;
        self.settings.timeout = timeout;
        Ok(())
    }

    /// Writes the optimised model as a `.wren` file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.model.handle.save(path.as_ref(), None, &[])
    }

    /// The same, for a faster start on these instruction sets, such as `["avx2", "neon"]`.
    /// It suits the inputs that [`input_mut`](Self::input_mut) has set or, unless all are set, the
    /// declared shapes with 1 for each open extent.
    pub fn save_prepacked(&self, path: impl AsRef<Path>, instruction_sets: &[&str]) -> Result<()> {
        let views = inputs::gather(self.inputs(), &self.buffers, &[]).unwrap_or_default();
        self.model.handle.save(path.as_ref(), Some(&instruction_sets.join(",")), &views)
    }

    pub(crate) fn settings(&self) -> Builder {
        self.settings
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.model.handle
    }

    /// Ends the run of a future that was leaked.
    pub(crate) fn idle_handle(&mut self) -> &Handle {
        self.worker.stop();
        &self.model.handle
    }

    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.settings.timeout
    }

    pub(crate) fn unset_inputs(&mut self) {
        self.buffers_mut().iter_mut().for_each(InputBuffer::unset);
    }

    fn buffers_mut(&mut self) -> &mut [InputBuffer] {
        // Ends the run of a future that was leaked. Its job then lets go, so nothing is copied.
        self.worker.stop();
        Arc::make_mut(&mut self.buffers).as_mut_slice()
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Network");
        fields.field("inputs", &self.inputs()).field("outputs", &self.outputs());
        fields.field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// Stops a network's runs from any thread. It does not keep the network alive.
#[derive(Clone, Debug)]
pub struct Canceller(Weak<Handle>);

impl Canceller {
    /// Makes the run that is computing now, if any, fail as [`Cancelled`](crate::ErrorKind).
    pub fn cancel(&self) {
        if let Some(handle) = self.0.upgrade() {
            handle.cancel();
        }
    }
}
