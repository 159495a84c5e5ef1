//! Room for file descriptors, and a few kept back for when they have run out.

use std::cell::RefCell;
use std::fs::File;
use std::iter;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The most that macOS grants. A process starts with 256 there, and each session takes one or two.
const WANTED: u64 = 10_240;
const RESERVED: usize = 4;

thread_local! {
    static RESERVE: RefCell<Vec<File>> = const { RefCell::new(Vec::new()) };
}

pub fn make_room() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let raised = current.map(|current| current.max(maximum.unwrap_or(WANTED).min(WANTED)));
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: raised, maximum }) {
        log::warn!("cannot raise the limit of open files: {error}");
    }
    refill_reserve();
}

pub fn refill_reserve() {
    let spares = iter::from_fn(|| File::open("/dev/null").ok());
    RESERVE.with_borrow_mut(|reserve| reserve.extend(spares.take(RESERVED - reserve.len())));
}

/// `work` can open a file or two even when nothing else can.
pub fn with_reserve<T>(work: impl FnOnce() -> T) -> T {
    RESERVE.with_borrow_mut(Vec::clear);
    let result = work();
    refill_reserve();
    result
}
