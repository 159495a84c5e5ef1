//! Blocking work, away from the daemon's executor.

use std::cell::Cell;
use std::sync::mpsc::{self, Sender};

use super::recovery;

type Job = Box<dyn FnOnce() + Send>;

thread_local! {
    static SPARE: Cell<Option<Sender<Job>>> = const { Cell::new(None) };
}

/// Gives `work` a thread that ends with it. Those of `smol::unblock` stay, and wake twice a second for ever.
///
/// Its panic becomes one of the task that waits.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = smol::channel::bounded(1);
    std::thread::spawn(move || sender.try_send(recovery::contained(work)));
    result.recv().await.expect("the work does not panic")
}

/// As [`run`], for work on a prompt's way, where starting a thread would count. One thread is kept for it.
pub async fn run_on_spare<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = smol::channel::bounded(1);
    // While the spare is busy, or hangs, the next work gets a new one.
    let worker = SPARE.take().unwrap_or_else(start_worker);
    worker.send(Box::new(move || drop(sender.try_send(recovery::contained(work))))).expect("the worker waits");
    let result = result.recv().await.expect("the work does not panic");
    SPARE.set(Some(worker));
    result
}

/// The thread ends once its sender is dropped.
fn start_worker() -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || {
        for job in jobs {
            job();
        }
    });
    sender
}
