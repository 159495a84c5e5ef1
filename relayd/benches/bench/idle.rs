//! What the daemon costs while nothing happens.

use std::cell::LazyCell;
use std::time::Duration;

use crate::common::{Claude, Scene, payload};
use crate::table::{Measured, Table};
use crate::targets;

const SESSIONS: usize = 20;
const PINGS: u32 = 3;
/// As the Rokid app's.
const PING_INTERVAL: Duration = Duration::from_secs(20);
/// Until the timers that the last turn set have rung.
const SETTLING: Duration = Duration::from_secs(5);

/// Context switches, private memory and resident memory, after a turn with a prompt in each session.
fn idle_minute() -> [Measured; 3] {
    let mut scene = Scene::new();
    let sessions: Vec<_> = (0..SESSIONS).map(|number| Claude::new(&scene.home, &format!("app{number}"))).collect();
    for claude in &sessions {
        claude.set_status("idle");
        claude.turn("Build it", "Building.");
        let hook = claude.call(None, "call", "make");
        let card = scene.glasses.card();
        claude.tell(payload("Stop"));
        scene.glasses.expect_gone(&card);
        drop(hook);
    }
    std::thread::sleep(SETTLING);
    let before = scene.daemon.context_switches();
    for _ in 0..PINGS {
        std::thread::sleep(PING_INTERVAL);
        scene.glasses.catch_up();
    }
    let rate = (scene.daemon.context_switches() - before) as f64 / (PINGS * PING_INTERVAL).as_secs_f64();
    let memory = |field| Measured::bytes(1024 * scene.daemon.figure("smaps_rollup", field));
    [Measured::Figure(rate, "a second"), memory("Anonymous:"), memory("Rss:")]
}

pub fn rows(table: &mut Table) {
    let minute = LazyCell::new(idle_minute);
    for (index, name) in [targets::SWITCHES, targets::PRIVATE, targets::RESIDENT].into_iter().enumerate() {
        table.row(name, || minute[index]);
    }
}
