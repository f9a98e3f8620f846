//! All calls that take a model, which the library lets any number of threads use at once.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::path::Path;
use std::time::Duration;
use std::{mem, ptr, slice};

use wrenlite_sys as sys;

use crate::error::check;
use crate::{Builder, Device, Error, Port, Result, Tensor, TensorView};

/// Gives a count, and then that many items.
type Lister<T> = unsafe extern "C" fn(sys::WrenliteModel, *mut usize, *mut T) -> c_int;

/// Where a network's model comes from.
pub(crate) enum Source<'a> {
    Path(&'a Path),
    /// The caller vouches that the file will not change.
    Mapped(&'a Path),
    Bytes(&'a [u8]),
    Static(&'static [u8]),
    Weights(&'a Handle),
    /// With the input, the output and the initial value of each tie.
    Stream(&'a Handle, &'a [(usize, usize, Option<TensorView<'a>>)]),
}

#[derive(Debug)]
pub(crate) struct Handle {
    raw: sys::WrenliteModel,
}

// SAFETY: a model is not tied to the thread that made it.
unsafe impl Send for Handle {}
// SAFETY: see the top of this file.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) fn open(settings: &Builder, source: Source) -> Result<Self> {
        let (use_gpu, gpu) = match settings.device {
            Device::Cpu => (0, 0),
            Device::Cuda(index) => (1, index.into()),
        };
        let settings = sys::WrenliteSettings {
            threads: match settings.threads {
                0 => sys::WRENLITE_ALL_CORES,
                count => count.try_into().unwrap_or(c_int::MAX),
            },
            use_gpu,
            gpu,
            precision: settings.precision as _,
            skip_optimization: (!settings.optimize).into(),
            in_place: matches!(source, Source::Mapped(_) | Source::Static(_)).into(),
            memory_limit: settings.memory_limit,
            timeout: seconds_of(settings.timeout),
            interrupt: None,
            user_data: ptr::null_mut(),
        };
        let mut raw = ptr::null_mut();
        // SAFETY: what it is lent outlasts the call or, if it is used in place, the model.
        check(unsafe {
            match source {
                Source::Path(path) | Source::Mapped(path) => {
                    sys::wrenlite_open(c_text(path)?.as_ptr(), &settings, &mut raw)
                }
                Source::Bytes(bytes) | Source::Static(bytes) => sys::wrenlite_open_memory(
                    bytes.as_ptr().cast(),
                    bytes.len(),
                    &settings,
                    &mut raw,
                ),
                Source::Weights(other) => sys::wrenlite_clone(other.raw, &mut raw),
                Source::Stream(other, ties) => {
                    let values: Vec<_> =
                        ties.iter().map(|tie| tie.2.map(TensorView::to_c)).collect();
                    let ties: Vec<_> = (ties.iter().zip(&values))
                        .map(|(&(input, output, _), value)| sys::WrenliteTie {
                            input,
                            output,
                            initial: value.as_ref().map_or(ptr::null(), ptr::from_ref),
                        })
                        .collect();
                    sys::wrenlite_open_stream(other.raw, ties.as_ptr(), ties.len(), &mut raw)
                }
            }
        })?;
        Ok(Self { raw })
    }

    pub(crate) fn ports(&self, lister: Lister<sys::WrenlitePort>) -> Result<Vec<Port>> {
        // SAFETY: the library has just filled them in, and the network exists.
        self.list(lister)?.iter().map(|port| unsafe { Port::from_c(port) }).collect()
    }

    pub(crate) fn metadata(&self) -> Result<BTreeMap<String, String>> {
        let entries = self.list(sys::wrenlite_get_metadata)?.into_iter().map(|entry| {
            // SAFETY: both strings belong to the network.
            let (key, text) = unsafe {
                (
                    CStr::from_ptr(entry.key),
                    slice::from_raw_parts(entry.text.cast(), entry.text_size),
                )
            };
            (key.to_string_lossy().into(), String::from_utf8_lossy(text).into())
        });
        Ok(entries.collect())
    }

    fn list<T>(&self, lister: Lister<T>) -> Result<Vec<T>> {
        let (mut count, mut items) = (0, Vec::new());
        // SAFETY: the model never changes, so the second call writes as many as the first counted.
        unsafe {
            check(lister(self.raw, &mut count, ptr::null_mut()))?;
            items.reserve_exact(count);
            check(lister(self.raw, ptr::null_mut(), items.as_mut_ptr()))?;
            items.set_len(count);
        }
        Ok(items)
    }

    /// Computes the outputs with these indices, in new memory.
    pub(crate) fn run(
        &self,
        inputs: &[TensorView],
        indices: impl Iterator<Item = usize>,
    ) -> Result<Vec<Tensor>> {
        let mut outputs: Vec<_> = indices.map(|index| output(index, ptr::null_mut(), 0)).collect();
        // SAFETY: the outputs have no memory.
        unsafe { self.run_into(inputs, &mut outputs) }?;
        // SAFETY: each is adopted once. All are, before an error is passed on, so none leaks.
        let adopted: Vec<_> =
            outputs.into_iter().map(|raw| unsafe { Tensor::adopt(raw.result) }).collect();
        adopted.into_iter().collect()
    }

    /// # Safety
    /// The memory of each output is null, or may be written up to its capacity.
    pub(crate) unsafe fn run_into(
        &self,
        inputs: &[TensorView],
        outputs: &mut [sys::WrenliteOutput],
    ) -> Result<()> {
        let inputs: Vec<_> = inputs.iter().map(|view| view.to_c()).collect();
        // SAFETY: the views keep the inputs alive and unchanged, and the counts are the lists'.
        check(unsafe {
            let (from, to) = (inputs.as_ptr(), outputs.as_mut_ptr());
            sys::wrenlite_run_into(self.raw, from, inputs.len(), to, outputs.len(), ptr::null())
        })
    }

    /// Without inputs, it packs for the declared shapes.
    pub(crate) fn save(
        &self,
        path: &Path,
        instruction_sets: Option<&str>,
        inputs: &[TensorView],
    ) -> Result<()> {
        let (path, sets) = (c_text(path)?, instruction_sets.map(c_text).transpose()?);
        let (path, sets) = (path.as_ptr(), sets.as_deref().map_or(ptr::null(), CStr::as_ptr));
        let inputs: Vec<_> = inputs.iter().map(|view| view.to_c()).collect();
        // SAFETY: both strings and the views outlast the call.
        check(unsafe {
            sys::wrenlite_save(self.raw, path, sets, inputs.as_ptr(), inputs.len(), ptr::null())
        })
    }

    pub(crate) fn reset_states(&self) -> Result<()> {
        // SAFETY: the library refuses a call during another.
        check(unsafe { sys::wrenlite_reset_states(self.raw) })
    }

    pub(crate) fn read_state(&self, tie: usize) -> Result<Tensor> {
        let mut state = output(tie, ptr::null_mut(), 0);
        // SAFETY: the output has no memory, so it gets new memory, which is adopted once.
        unsafe {
            check(sys::wrenlite_read_state(self.raw, &mut state))?;
            Tensor::adopt(state.result)
        }
    }

    pub(crate) fn write_state(&self, tie: usize, value: TensorView) -> Result<()> {
        // SAFETY: the view outlasts the call.
        check(unsafe { sys::wrenlite_write_state(self.raw, tie, &value.to_c()) })
    }

    pub(crate) fn set_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        // SAFETY: any thread may call it at any time.
        check(unsafe { sys::wrenlite_set_timeout(self.raw, seconds_of(timeout)) })
    }

    pub(crate) fn cancel(&self) {
        // SAFETY: any thread may call it at any time. It fails only for a destroyed network.
        unsafe { sys::wrenlite_cancel(self.raw) };
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the network.
        unsafe { sys::wrenlite_close(self.raw) };
    }
}

pub(crate) fn output(index: usize, memory: *mut c_void, capacity: usize) -> sys::WrenliteOutput {
    // SAFETY: the struct has only integers and a raw pointer.
    sys::WrenliteOutput { index, memory, capacity, result: unsafe { mem::zeroed() } }
}

/// To the library 0 means none, but a caller whose time has run out does not mean that.
fn seconds_of(timeout: Option<Duration>) -> f64 {
    timeout.map_or(0.0, |time| time.max(Duration::from_nanos(1)).as_secs_f64())
}

fn c_text(text: impl AsRef<OsStr>) -> Result<CString> {
    let text = text.as_ref();
    CString::new(text.as_encoded_bytes())
        .map_err(|_| Error::bad_input(format!("{text:?} holds a null byte")))
}
