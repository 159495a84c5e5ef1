//! Blocking work, away from the daemon's executor.

use super::recovery;

/// Gives `work` a thread that ends with it. Those of `smol::unblock` stay, and wake twice a second for ever.
///
/// Its panic becomes one of the task that waits.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = smol::channel::bounded(1);
    std::thread::spawn(move || sender.try_send(recovery::contained(work)));
    result.recv().await.expect("the work does not panic")
}

/// For work on a prompt's way, where starting a thread would count. The pool's threads end after half a second idle.
pub async fn run_pooled<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    smol::unblock(work).await
}
