//! Times against the floor. The two take turns, so that both meet the same load.

use std::time::{Duration, Instant};

use crate::common::{Claude, Hook};
use crate::table::{Measured, Pair};

/// An empty static program that reads its input, beside the hook.
pub const FLOOR: &str = "floor";

const WARM_UP: usize = 20;
/// Lets the daemon finish with one run and go back to sleep, as it does between real ones.
const PAUSE: Duration = Duration::from_millis(1);

/// Starts `program` as `claude` starts a hook, and gives the time from just before.
pub fn start(claude: &Claude, program: &str, args: &[&str], stdin: &[u8]) -> (Instant, Hook) {
    let mut command = claude.command(program);
    command.args(args);
    (Instant::now(), Hook::start(&mut command, stdin))
}

/// From its start to its exit.
pub fn run(claude: &Claude, program: &str, stdin: &[u8]) -> Duration {
    let (started, mut process) = start(claude, program, &[], stdin);
    process.wait();
    started.elapsed()
}

/// The floor is given `stdin`.
pub fn against_floor(runs: usize, claude: &Claude, stdin: &[u8], mut measure: impl FnMut() -> Duration) -> Measured {
    let pair = |_| {
        std::thread::sleep(PAUSE);
        let floor = run(claude, FLOOR, stdin);
        std::thread::sleep(PAUSE);
        (measure(), floor)
    };
    let mut pairs: Vec<_> = (0..WARM_UP + runs).map(pair).collect();
    compared(pairs.split_off(WARM_UP))
}

/// From each time and its floor.
pub fn compared(pairs: Vec<(Duration, Duration)>) -> Measured {
    let runs = pairs.len();
    let (mut measured, mut floor): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    measured.sort();
    floor.sort();
    let at = |percent: usize| (runs * percent).div_ceil(100) - 1;
    let [median, p99] = [50, 99].map(|percent| Pair { time: measured[at(percent)], floor: floor[at(percent)] });
    Measured::Times { median, p99 }
}
