//! When anyone last touched this machine's keyboard or mouse. Only macOS tells.

use std::process::Command;
use std::time::{Duration, Instant};

pub const IS_READABLE: bool = cfg!(target_os = "macos");

/// Runs a program, so it blocks.
pub fn last_input() -> Option<Instant> {
    let asked = Instant::now();
    let output = Command::new("/usr/sbin/ioreg").args(["-r", "-c", "IOHIDSystem", "-d", "1"]).output().ok()?;
    asked.checked_sub(idle_time(&String::from_utf8_lossy(&output.stdout))?)
}

fn idle_time(registry: &str) -> Option<Duration> {
    let nanoseconds = |line: &str| line.split_once("\"HIDIdleTime\" = ")?.1.trim().parse().ok();
    registry.lines().filter_map(nanoseconds).min().map(Duration::from_nanos)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_idle_time_is_in_nanoseconds() {
        let registry = "+-o IOHIDSystem  <class IOHIDSystem, id 0x100000456, registered>\n    {\n      \
                        \"HIDIdleTimeDelta\" = 7\n      \"HIDIdleTime\" = 2500000000\n    }\n";
        assert_eq!(idle_time(registry), Some(Duration::from_millis(2500)));
        assert_eq!(idle_time(""), None);
    }
}
