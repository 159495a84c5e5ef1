//! What a panic does to the daemon: it ends one device's connection, or else the daemon starts afresh.
//!
//! The fresh start comes before any unwinding, so no code runs on half-changed state. Held hooks lose their
//! socket, and so pass.

use std::cell::Cell;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::{self, Command};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use anyhow::Result;
use smol::future;

use super::executable;

/// For the next start: the seconds to wait, a space, and the cause.
const VARIABLE: &str = "CLV_RESTARTED";
/// For the next start: what [`hand_over`] was last given.
const HANDOVER_VARIABLE: &str = "CLV_HANDOVER";
/// In seconds. A daemon that has lasted this long starts again at once.
const LONGEST_PAUSE: u64 = 60;

struct Launch {
    clv: PathBuf,
    at: Instant,
    next_pause: u64,
}

static LAUNCH: OnceLock<Launch> = OnceLock::new();
static HANDOVER: Mutex<String> = Mutex::new(String::new());

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Call it once the log works. After a fresh start it says why, and waits if those come often.
///
/// # Safety
/// No other thread may run, as this changes the environment.
pub unsafe fn arm() -> Result<()> {
    let (word, mut next_pause) = (env::var(VARIABLE).unwrap_or_default(), 0);
    hand_over(env::var(HANDOVER_VARIABLE).unwrap_or_default());
    for name in [VARIABLE, HANDOVER_VARIABLE] {
        // SAFETY: the caller's promise.
        unsafe { env::remove_var(name) };
    }
    if let Some((pause, cause)) = word.split_once(' ') {
        let pause = pause.parse().unwrap_or(0).min(LONGEST_PAUSE);
        log::warn!("starting afresh, as {cause}");
        thread::sleep(Duration::from_secs(pause));
        next_pause = (pause * 2).max(1);
    }
    let clv = executable::stable_path()?;
    LAUNCH.get_or_init(|| Launch { clv, at: Instant::now(), next_pause });
    // Log a panic's place and not its message, which could quote a prompt.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        if IS_CONTAINED.get() {
            log::error!("one request has panicked at {place}; please report this bug");
        } else {
            start_afresh(&format!("clv has panicked at {place}; please report this bug"));
        }
    }));
    Ok(())
}

/// Keeps `text` through every restart that the daemon makes by itself, for what no disk would take.
pub fn hand_over(text: String) {
    *HANDOVER.lock().unwrap_or_else(PoisonError::into_inner) = text;
}

pub fn handed_over() -> String {
    HANDOVER.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// The command that this process was started with. Every restart executes this, so that none drops the handover.
pub fn same_command(clv: &Path) -> Command {
    let mut command = Command::new(clv);
    command.args(env::args_os().skip(1)).env(HANDOVER_VARIABLE, handed_over());
    command
}

/// Executes the same command in this process, so it needs no service manager.
pub fn start_afresh(cause: &str) -> ! {
    if let Some(Launch { clv, at, next_pause }) = LAUNCH.get() {
        let pause = if at.elapsed().as_secs() < LONGEST_PAUSE { *next_pause } else { 0 };
        let error = same_command(clv).env(VARIABLE, format!("{pause} {cause}")).exec();
        log::error!("cannot run {}: {error}", clv.display());
    }
    log::error!("stopping, as {cause}");
    process::exit(1)
}

/// A panic in `task` ends only that task, unless it comes while [`shared`] state changes.
pub async fn contain<T>(mut task: Pin<Box<impl Future<Output = T>>>) -> T {
    future::poll_fn(|context| contained(|| task.as_mut().poll(context))).await
}

pub fn contained<T>(work: impl FnOnce() -> T) -> T {
    let _before = RestoreContainment(IS_CONTAINED.replace(true));
    work()
}

/// Runs a change to what all connections share. A panic in it restarts the daemon.
pub fn shared<T>(change: impl FnOnce() -> T) -> T {
    let _before = RestoreContainment(IS_CONTAINED.replace(false));
    change()
}

struct RestoreContainment(bool);

impl Drop for RestoreContainment {
    fn drop(&mut self) {
        IS_CONTAINED.set(self.0);
    }
}

/// For tests: panics once when a file named `place` appears in the folder that `CLV_PANICS` names.
#[cfg(debug_assertions)]
#[track_caller]
pub fn panic_on_request(place: &str) {
    let request = env::var_os("CLV_PANICS").map(|folder| PathBuf::from(folder).join(place));
    assert!(request.is_none_or(|file| std::fs::remove_file(file).is_err()), "a test asked for this");
}
