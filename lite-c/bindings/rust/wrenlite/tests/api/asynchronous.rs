use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use std::{mem, thread};

use wrenlite::{Network, Run};

use crate::models::*;

const ENDLESS: i64 = i64::MAX;

struct Call<F>(F);

impl<F: Fn()> Wake for Call<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

pub fn waker(on_wake: impl Fn() + Send + Sync + 'static) -> Waker {
    Arc::new(Call(on_wake)).into()
}

fn is_pending(run: &mut Run, waker: &Waker) -> bool {
    Pin::new(run).poll(&mut Context::from_waker(waker)).is_pending()
}

#[test]
fn a_future_gives_the_results_or_the_error() {
    let mut network = load(&negations());
    assert!(network.run_async().wait().unwrap_err().to_string().contains("is missing"));
    for times in 0..200 {
        let expected = if times % 2 == 0 { 3.0 } else { -3.0 };
        assert_eq!(only_float(negate(&mut network, 3.0, times).run_async().wait()), expected);
    }
}

#[test]
fn the_latest_waker_is_woken_and_its_panic_does_no_harm() {
    let mut network = load(&negations());
    let canceller = network.canceller();
    let (sender, woken) = mpsc::channel();
    let mut run = negate(&mut network, 1.0, ENDLESS).run_async();
    assert!(is_pending(&mut run, Waker::noop()));
    let latest = waker(move || {
        sender.send(()).unwrap();
        panic!("a fault of the executor's, on purpose");
    });
    assert!(is_pending(&mut run, &latest));
    while woken.recv_timeout(Duration::from_millis(1)).is_err() {
        canceller.cancel();
    }
    assert_eq!(run.wait().unwrap_err().kind(), wrenlite::ErrorKind::Cancelled);
    assert_eq!(only_float(negate(&mut network, 1.0, 1).run_async().wait()), -1.0);
}

#[test]
fn a_dropped_or_leaked_future_stops_at_any_stage_and_spoils_no_later_run() {
    let abandoners: [fn(Run); 2] = [|run| drop(run), |run| mem::forget(run)];
    let mut network = load(&negations());
    for abandon in abandoners {
        for microseconds in (0..300).step_by(10) {
            let run = negate(&mut network, 1.0, ENDLESS).run_async();
            thread::sleep(Duration::from_micros(microseconds));
            abandon(run);
            assert_eq!(only_float(negate(&mut network, 4.0, 1001).run_async().wait()), -4.0);
        }
    }
}

#[test]
fn a_network_can_be_dropped_under_a_leaked_future() {
    let mut network: Network = load(&negations());
    let (sender, woken) = mpsc::channel::<()>();
    let mut run = negate(&mut network, 1.0, ENDLESS).run_async();
    assert!(is_pending(&mut run, &waker(move || drop(sender.clone()))));
    mem::forget(run);
    drop(network);
    // The waker holds the only sender, and is let go when the run has stopped.
    assert_eq!(woken.recv(), Err(mpsc::RecvError));
}
