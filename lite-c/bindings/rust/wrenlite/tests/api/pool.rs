use std::sync::mpsc;
use std::task::Context;
use std::thread;
use std::time::Duration;

use wrenlite::Pool;

use crate::asynchronous::waker;
use crate::models::*;

fn pool(size: usize) -> Pool {
    Pool::new(load(&negations()), size).unwrap()
}

#[test]
fn a_pool_lends_as_many_networks_as_it_has() {
    assert!(Pool::new(load(&negations()), 0).is_err());
    let pool = pool(2);
    let leases = [pool.try_get().unwrap(), pool.try_get().unwrap()];
    assert!(pool.try_get().is_none());
    drop(leases);
    assert!(pool.try_get().is_some());
}

#[test]
fn more_threads_than_networks_each_get_their_own_results() {
    let pool = &pool(3);
    thread::scope(|scope| {
        for x in (0..8u8).map(f32::from) {
            scope.spawn(move || {
                for _ in 0..50 {
                    assert_eq!(only_float(negate(&mut pool.get(), x, 101).run_async().wait()), -x);
                }
            });
        }
    });
}

#[test]
fn a_borrower_inherits_neither_inputs_nor_a_timeout() {
    let pool = pool(1);
    negate(&mut pool.get(), 9.0, 1).set_timeout(Some(Duration::ZERO)).unwrap();
    let mut network = pool.get();
    assert!(network.run().unwrap_err().to_string().contains("is missing"));
    assert_eq!(network.input_mut::<f32>("x", &[]).unwrap(), [0.0]);
    assert_eq!(only_float(negate(&mut network, 1.0, 1).run()), -1.0);
}

#[test]
fn waiters_are_woken_in_order_and_one_that_gives_up_passes_its_turn_on() {
    let pool = pool(1);
    let lease = pool.get();
    let (sender, woken) = mpsc::channel();
    let [first, mut second, _third] = [1, 2, 3].map(|number| {
        let sender = sender.clone();
        let waker = waker(move || sender.send(number).unwrap());
        let mut waiter = Box::pin(pool.acquire());
        assert!(waiter.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        waiter
    });
    drop(lease);
    assert_eq!(woken.try_iter().collect::<Vec<_>>(), [1]);
    drop(first);
    assert_eq!(woken.try_iter().collect::<Vec<_>>(), [2]);
    assert!(second.as_mut().poll(&mut Context::from_waker(&waker(|| ()))).is_ready());
    assert_eq!(woken.try_iter().collect::<Vec<_>>(), [3]);
}
