//! The thread that does a network's asynchronous runs, and the future that waits for one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{fmt, mem, thread};

use crate::handle::Handle;
use crate::sync::{block_on, lock};
use crate::{Error, ErrorKind, Outputs, Result};

/// It owns all that it reads, so memory safety does not rest on any destructor being run.
type Job = Box<dyn FnOnce() -> Result<Outputs> + Send>;

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    Queued(Job),
    Running,
    Ended(Result<Outputs>),
    Closed,
}

#[derive(Default)]
struct State {
    stage: Stage,
    waker: Option<Waker>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn serve(&self) {
        while let Some(job) = self.next_job() {
            let outcome = job();
            let mut state = lock(&self.state);
            state.stage = Stage::Ended(outcome);
            let waker = state.waker.take();
            drop(state);
            self.changed.notify_all();
            // An executor's panic must not leave later runs without a thread.
            drop(catch_unwind(AssertUnwindSafe(|| waker.map(Waker::wake))));
        }
    }

    fn next_job(&self) -> Option<Job> {
        let has_nothing =
            |state: &mut State| !matches!(state.stage, Stage::Queued(_) | Stage::Closed);
        let waited = self.changed.wait_while(lock(&self.state), has_nothing);
        match mem::replace(
            &mut waited.unwrap_or_else(PoisonError::into_inner).stage,
            Stage::Running,
        ) {
            Stage::Queued(job) => Some(job),
            _ => None,
        }
    }
}

/// Its thread starts with the first job.
pub(crate) struct Worker {
    handle: Arc<Handle>,
    shared: Arc<Shared>,
    has_thread: bool,
}

impl Worker {
    pub(crate) fn new(handle: Arc<Handle>) -> Self {
        Self { handle, shared: Arc::default(), has_thread: false }
    }

    pub(crate) fn start(&mut self, job: Job) -> Run<'_> {
        self.stop();
        let stage = match self.ensure_thread() {
            Ok(()) => Stage::Queued(job),
            Err(error) => Stage::Ended(Err(Error::new(
                ErrorKind::OutOfMemory,
                format!("cannot start a thread: {error}"),
            ))),
        };
        lock(&self.shared.state).stage = stage;
        self.shared.changed.notify_all();
        Run { worker: self }
    }

    fn ensure_thread(&mut self) -> std::io::Result<()> {
        if !self.has_thread {
            let shared = Arc::clone(&self.shared);
            // Planning recurses over subgraphs, and the library expects a C thread's stack.
            let builder = thread::Builder::new().name("wrenlite".into()).stack_size(8 << 20);
            builder.spawn(move || shared.serve())?;
            self.has_thread = true;
        }
        Ok(())
    }

    /// Cancels the job, if there is one, and returns once it has ended.
    pub(crate) fn stop(&mut self) {
        let mut state = lock(&self.shared.state);
        // The library forgets a cancellation that comes just before its run, so this repeats.
        while matches!(state.stage, Stage::Running) {
            self.handle.cancel();
            let waited = self.shared.changed.wait_timeout(state, Duration::from_millis(1));
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let abandoned = mem::take(&mut *state);
        // Dropping a waker runs the executor's code.
        drop(state);
        drop(abandoned);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
        // The thread is not joined, because a waker can drop the network on that very thread.
        lock(&self.shared.state).stage = Stage::Closed;
        self.shared.changed.notify_all();
    }
}

/// A run in progress, from [`run_async`](crate::Network::run_async).
///
/// Dropping it cancels the run, and blocks for the moment that the run takes to stop.
#[must_use = "dropping it cancels the run"]
pub struct Run<'a> {
    worker: &'a mut Worker,
}

impl Run<'_> {
    /// Blocks until the run ends, for a program that has no executor.
    pub fn wait(self) -> Result<Outputs> {
        block_on(self)
    }
}

impl Future for Run<'_> {
    type Output = Result<Outputs>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut waker = Some(context.waker().clone());
        let mut state = lock(&self.worker.shared.state);
        match mem::take(&mut state.stage) {
            Stage::Ended(outcome) => Poll::Ready(outcome),
            Stage::Idle => panic!("a run was polled after it gave its result"),
            unfinished => {
                state.stage = unfinished;
                mem::swap(&mut state.waker, &mut waker);
                Poll::Pending
            }
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.worker.stop();
    }
}

impl fmt::Debug for Run<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Run").finish_non_exhaustive()
    }
}
