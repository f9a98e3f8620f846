use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::sync::{block_on, lock};
use crate::{Error, Network, Result};

/// Networks on one copy of the weights, lent to threads and tasks one at a time.
///
/// ```
/// # std::env::set_current_dir("../../../..").unwrap();
/// # use wrenlite::{Network, Pool};
/// let pool = Pool::new(Network::load("example/classifier/fashion.onnx")?, 2)?;
/// std::thread::scope(|scope| {
///     for _ in 0..8 {
///         scope.spawn(|| {
///             let mut network = pool.get();
///             network.input_mut::<f32>("picture", &[1, 1, 28, 28]).unwrap().fill(0.5);
///             assert_eq!(network.run().unwrap()[0].shape(), [1, 10]);
///         });
///     }
/// });
/// # Ok::<(), wrenlite::Error>(())
/// ```
#[derive(Debug)]
pub struct Pool {
    state: Mutex<State>,
    timeout: Option<Duration>,
}

#[derive(Debug)]
struct State {
    idle: Vec<Network>,
    /// By ticket, so that whoever has waited longest is woken first.
    waiting: BTreeMap<u64, Waker>,
    tickets_issued: u64,
}

impl Pool {
    /// A pool of `network` and enough clones of it to make `size`.
    pub fn new(mut network: Network, size: usize) -> Result<Self> {
        if size == 0 {
            return Err(Error::bad_input("a pool needs at least one network"));
        }
        network.unset_inputs();
        let timeout = network.timeout();
        let mut idle = (1..size).map(|_| network.try_clone()).collect::<Result<Vec<_>>>()?;
        idle.push(network);
        let state = State { idle, waiting: BTreeMap::new(), tickets_issued: 0 };
        Ok(Self { state: Mutex::new(state), timeout })
    }

    /// Blocks until a network is free.
    pub fn get(&self) -> Lease<'_> {
        self.try_get().unwrap_or_else(|| block_on(self.acquire()))
    }

    /// Waits until a network is free, on any executor.
    pub fn acquire(&self) -> impl Future<Output = Lease<'_>> + Send {
        Acquire { pool: self, ticket: None }
    }

    /// A network, if one is free now.
    pub fn try_get(&self) -> Option<Lease<'_>> {
        let network = lock(&self.state).idle.pop()?;
        Some(Lease { pool: self, network: Some(network) })
    }
}

/// Wakes the first waiter, if there is a network for it.
fn offer(mut state: MutexGuard<'_, State>) {
    let first = if state.idle.is_empty() { None } else { state.waiting.pop_first() };
    drop(state);
    if let Some((_, waker)) = first {
        waker.wake();
    }
}

struct Acquire<'a> {
    pool: &'a Pool,
    ticket: Option<u64>,
}

impl<'a> Future for Acquire<'a> {
    type Output = Lease<'a>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Lease<'a>> {
        let (pool, waker) = (self.pool, context.waker().clone());
        let mut state = lock(&pool.state);
        if let Some(network) = state.idle.pop() {
            drop(state);
            self.leave_queue();
            return Poll::Ready(Lease { pool, network: Some(network) });
        }
        state.tickets_issued += 1;
        let ticket = *self.ticket.get_or_insert(state.tickets_issued);
        let replaced = state.waiting.insert(ticket, waker);
        // Dropping a waker runs the executor's code, which may come back to the pool.
        drop(state);
        drop(replaced);
        Poll::Pending
    }
}

impl Acquire<'_> {
    /// This waiter may have been woken for a network that it will not take, so that is passed on.
    fn leave_queue(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            let mut state = lock(&self.pool.state);
            let _own_waker = state.waiting.remove(&ticket);
            offer(state);
        }
    }
}

impl Drop for Acquire<'_> {
    fn drop(&mut self) {
        self.leave_queue();
    }
}

/// A [`Network`] on loan from a [`Pool`]. It goes back when this is dropped, and its inputs and
/// timeout are reset, so that one borrower's data cannot reach the next one's run.
#[derive(Debug)]
pub struct Lease<'a> {
    pool: &'a Pool,
    /// `None` only while the lease is being dropped.
    network: Option<Network>,
}

impl Deref for Lease<'_> {
    type Target = Network;

    fn deref(&self) -> &Network {
        self.network.as_ref().expect("a lease has its network")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Network {
        self.network.as_mut().expect("a lease has its network")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let Some(mut network) = self.network.take() else { return };
        network.unset_inputs();
        // It cannot fail: the network has had this timeout before.
        let _ = network.set_timeout(self.pool.timeout);
        let mut state = lock(&self.pool.state);
        state.idle.push(network);
        offer(state);
    }
}
