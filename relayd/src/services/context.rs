//! What every service shares, and the small tools of their tasks.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use clv_core::conversation::Now;
use jiff::Timestamp;
use smol::channel::{self, Receiver, Sender};
use smol::{LocalExecutor, Timer};

use crate::config::Config;
use crate::host::random::random_token;
use crate::store::Folders;

/// How long files must stay as they are before we believe that their writer has finished.
pub const SETTLING: Duration = Duration::from_millis(300);

pub struct Context {
    pub folders: Folders,
    /// With flags and variables applied.
    pub config: Config,
    pub executor: LocalExecutor<'static>,
    /// Random, and new with each start, as the numbers of entries are.
    pub run_id: String,
}

impl Context {
    pub fn new(folders: Folders, config: Config) -> Self {
        Self { folders, config, executor: LocalExecutor::new(), run_id: random_token() }
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.executor.spawn(task).detach();
    }
}

/// For as long as the process lives.
pub fn keep<T>(service: T) -> &'static T {
    Box::leak(Box::new(service))
}

pub fn now() -> Now {
    Now { instant: Instant::now(), time: Timestamp::now() }
}

/// `None` never ends.
pub async fn sleep_until(deadline: Option<Instant>) {
    deadline.map_or_else(Timer::never, Timer::at).await;
}

/// Waits until `look` gives the same twice in a row.
pub async fn settled<T: PartialEq>(look: impl Fn() -> T) -> T {
    loop {
        let before = look();
        Timer::after(SETTLING).await;
        if look() == before {
            return before;
        }
    }
}

/// Wakes one task. Several wake-ups before it runs are one.
pub struct Wakeup(Sender<()>, Receiver<()>);

impl Default for Wakeup {
    fn default() -> Self {
        let (sender, receiver) = channel::bounded(1);
        Self(sender, receiver)
    }
}

impl Wakeup {
    pub fn send(&self) {
        let _ = self.0.try_send(());
    }

    pub fn clear(&self) {
        let _ = self.1.try_recv();
    }

    pub async fn wait(&self) {
        let _ = self.1.recv().await;
    }
}

/// Any number of tasks that wait for one thing.
#[derive(Default)]
pub struct Waiters(RefCell<Vec<Sender<()>>>);

impl Waiters {
    pub async fn wait(&self) {
        let (sender, released) = channel::bounded(1);
        self.0.borrow_mut().retain(|waiter| !waiter.is_closed());
        self.0.borrow_mut().push(sender);
        let _ = released.recv().await;
    }

    /// Those that wait now go on when the result is dropped.
    pub fn take(&self) -> impl Sized + use<> {
        self.0.take()
    }
}
