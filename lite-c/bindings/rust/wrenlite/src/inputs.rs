use std::slice;

use crate::tensor::Layout;
use crate::{Element, Error, ErrorKind, Port, Result, TensorView, port};

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// The memory that a network keeps for one input.
#[derive(Clone, Default)]
pub(crate) struct InputBuffer {
    /// `None` until the input is set.
    layout: Option<Layout>,
    lines: Vec<CacheLine>,
}

impl InputBuffer {
    /// The elements stay if the type and shape do, and else become zero.
    pub(crate) fn elements_mut<T: Element>(&mut self, shape: &[usize]) -> Result<&mut [T]> {
        let layout = Layout::of::<T>(shape)?;
        let count = layout.element_count();
        if self.layout != Some(layout) {
            self.unset();
            let lines = (count * size_of::<T>()).div_ceil(size_of::<CacheLine>());
            let no_memory = |_| {
                Error::new(
                    ErrorKind::OutOfMemory,
                    format!("out of memory for an input of {layout:?}"),
                )
            };
            self.lines.try_reserve_exact(lines).map_err(no_memory)?;
            self.lines.resize(lines, CacheLine([0; 64]));
            self.layout = Some(layout);
        }
        // SAFETY: the lines are large and aligned enough, and hold zeros or earlier values of `T`.
        Ok(unsafe { slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), count) })
    }

    /// Keeps the memory for next time.
    pub(crate) fn unset(&mut self) {
        self.layout = None;
        self.lines.clear();
    }

    fn view(&self) -> Option<TensorView<'_>> {
        // SAFETY: `elements_mut` made the lines fit the layout.
        Some(unsafe { TensorView::from_raw(self.layout?, self.lines.as_ptr().cast()) })
    }
}

/// A view for each port: the one that is given for it, or else that of its buffer.
pub(crate) fn gather<'a>(
    ports: &[Port],
    buffers: &'a [InputBuffer],
    given: &[(&str, TensorView<'a>)],
) -> Result<Vec<TensorView<'a>>> {
    let mut views = vec![None; ports.len()];
    for &(name, view) in given {
        if views[port::find(ports, "input", name)?].replace(view).is_some() {
            return Err(Error::bad_input(format!("input {name:?} is given twice")));
        }
    }
    (views.into_iter().zip(buffers).zip(ports))
        .map(|((view, buffer), port)| {
            let missing = || Error::bad_input(format!("input {:?} is missing", port.name));
            view.or_else(|| buffer.view()).ok_or_else(missing)
        })
        .collect()
}
