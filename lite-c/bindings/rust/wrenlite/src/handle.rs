//! All calls that take a network. The library wants each network used by one thread at a time, so
//! a lock is held for each, except those that it allows at any time.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_int};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;
use std::{mem, ptr, slice};

use wrenlite_sys as sys;

use crate::error::check;
use crate::sync::lock;
use crate::{Builder, Device, Error, Port, Result, Tensor, TensorView};

/// Gives a count, and then that many items.
type Lister<T> = unsafe extern "C" fn(sys::LiteNetwork, *mut usize, *mut T) -> c_int;

/// Where a network's model comes from.
pub(crate) enum Source<'a> {
    Path(&'a Path),
    /// The caller vouches that the file will not change.
    Mapped(&'a Path),
    Bytes(&'a [u8]),
    Static(&'static [u8]),
    Weights(&'a Handle),
}

#[derive(Debug)]
pub(crate) struct Handle {
    raw: sys::LiteNetwork,
    turn: Mutex<()>,
}

// SAFETY: a network is not tied to the thread that made it.
unsafe impl Send for Handle {}
// SAFETY: calls take turns; see the top of this file.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) fn open(settings: &Builder, source: Source) -> Result<Self> {
        // SAFETY: the default configuration is static, and this crate never writes to it.
        let mut config = unsafe { *sys::default_config() };
        if let Device::Cuda(index) = settings.device {
            (config.device_type, config.device_id) = (sys::LITE_CUDA, index.into());
        }
        if !settings.optimize {
            config.options.graph_opt_level = 0;
        }
        let mut raw = ptr::null_mut();
        // SAFETY: the configuration holds no pointers.
        check(unsafe { sys::LITE_make_network_config(&mut raw, config) })?;
        let handle = Self { raw, turn: Mutex::new(()) };

        handle.set_timeout(settings.timeout)?;
        let mut threads = settings.threads;
        // SAFETY: no other thread has the network yet, and what it is lent outlasts each call.
        unsafe {
            if threads == 0 {
                check(sys::LITE_get_device_count(sys::LITE_CPU, &mut threads))?;
            }
            check(sys::LITE_set_cpu_threads_number(raw, threads))?;
            check(sys::wrenlite_set_precision(raw, settings.precision as _))?;
            check(sys::wrenlite_set_memory_limit(raw, settings.memory_limit))?;
            check(match source {
                Source::Path(path) => sys::LITE_load_model_from_path(raw, c_text(path)?.as_ptr()),
                Source::Bytes(model) => {
                    sys::LITE_load_model_from_mem(raw, model.as_ptr() as _, model.len())
                }
                Source::Mapped(path) => sys::wrenlite_load_mapped(raw, c_text(path)?.as_ptr()),
                Source::Static(model) => {
                    sys::wrenlite_load_borrowed(raw, model.as_ptr().cast(), model.len())
                }
                Source::Weights(other) => {
                    let _turn = lock(&other.turn);
                    sys::LITE_shared_weight_with_network(raw, other.raw)
                }
            })?;
        }
        Ok(handle)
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
        let _turn = lock(&self.turn);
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

    pub(crate) fn run(&self, inputs: &[TensorView], output_count: usize) -> Result<Vec<Tensor>> {
        let inputs: Vec<_> = inputs.iter().map(|view| view.to_c()).collect();
        // SAFETY: the struct has only integers and a raw pointer.
        let mut outputs = vec![unsafe { mem::zeroed() }; output_count];
        let _turn = lock(&self.turn);
        // SAFETY: the views keep the inputs alive and unchanged, and the counts are the lists'.
        check(unsafe {
            let (from, to) = (inputs.as_ptr(), outputs.as_mut_ptr());
            sys::wrenlite_run(self.raw, from, inputs.len(), to, outputs.len())
        })?;
        // SAFETY: each is adopted once. All are, before an error is passed on, so none leaks.
        let adopted: Vec<_> =
            outputs.into_iter().map(|raw| unsafe { Tensor::adopt(raw) }).collect();
        adopted.into_iter().collect()
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let _turn = lock(&self.turn);
        // SAFETY: the path outlasts the call.
        check(unsafe { sys::LITE_dump_layout_transform_model(self.raw, c_text(path)?.as_ptr()) })
    }

    /// Without inputs, it packs for the declared shapes.
    pub(crate) fn save_prepacked(
        &self,
        path: &Path,
        instruction_sets: &str,
        inputs: Option<&[TensorView]>,
    ) -> Result<()> {
        let (path, sets) = (c_text(path)?, c_text(instruction_sets)?);
        let (path, sets) = (path.as_ptr(), sets.as_ptr());
        let inputs: Option<Vec<_>> = inputs.map(|views| views.iter().map(|v| v.to_c()).collect());
        let _turn = lock(&self.turn);
        // SAFETY: both strings and the views outlast the call.
        check(unsafe {
            match &inputs {
                Some(all) => {
                    sys::wrenlite_save_prepacked_for(self.raw, path, sets, all.as_ptr(), all.len())
                }
                None => sys::wrenlite_save_prepacked(self.raw, path, sets),
            }
        })
    }

    pub(crate) fn set_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        // To the library 0 means none, but a caller whose time has run out does not mean that.
        let seconds = timeout.map_or(0.0, |time| time.max(Duration::from_nanos(1)).as_secs_f64());
        // SAFETY: any thread may call it at any time.
        check(unsafe { sys::wrenlite_set_timeout(self.raw, seconds) })
    }

    pub(crate) fn cancel(&self) {
        // SAFETY: any thread may call it at any time. It fails only for a destroyed network.
        unsafe { sys::wrenlite_cancel(self.raw) };
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the network.
        unsafe { sys::LITE_destroy_network(self.raw) };
    }
}

fn c_text(text: impl AsRef<OsStr>) -> Result<CString> {
    let text = text.as_ref();
    CString::new(text.as_encoded_bytes())
        .map_err(|_| Error::new(format!("{text:?} holds a null byte")))
}
