//! The least that runs many futures on one thread. Tokio, smol or any other executor can replace it.

use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};

struct Reschedule {
    task: usize,
    queue: mpsc::Sender<usize>,
}

impl Wake for Reschedule {
    fn wake(self: Arc<Self>) {
        // The queue is gone once every task has ended.
        let _ = self.queue.send(self.task);
    }
}

/// The results, in the order of the futures.
pub fn run_all<F: Future>(futures: impl Iterator<Item = F>) -> Vec<F::Output> {
    let (queue, woken) = mpsc::channel();
    let mut tasks: Vec<_> = futures.map(|future| (Box::pin(future), None)).collect();
    let mut ready = (0..tasks.len()).chain(woken);
    let mut unfinished = tasks.len();
    while unfinished > 0 {
        let task = ready.next().expect("this function holds a sender");
        let (future, result @ None) = &mut tasks[task] else { continue };
        let waker = Waker::from(Arc::new(Reschedule { task, queue: queue.clone() }));
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            *result = Some(value);
            unfinished -= 1;
        }
    }
    tasks.into_iter().filter_map(|(_, result)| result).collect()
}
