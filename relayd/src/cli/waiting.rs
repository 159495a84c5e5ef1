//! Waiting for something that the user does on a device.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const PATIENCE: Duration = Duration::from_secs(120);
const INTERVAL: Duration = Duration::from_millis(200);

/// Says whether `is_done` came true before the user pressed Enter, or our patience ran out.
pub fn wait_for(mut is_done: impl FnMut() -> bool) -> Result<bool> {
    let (deadline, interval) = (Instant::now() + PATIENCE, Timespec::try_from(INTERVAL)?);
    while Instant::now() < deadline {
        if is_done() {
            return Ok(true);
        }
        if !io::stdin().is_terminal() {
            thread::sleep(INTERVAL);
        } else if poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&interval)).is_ok_and(|ready| ready > 0) {
            io::stdin().read_line(&mut String::new())?;
            break;
        }
    }
    Ok(false)
}
