//! What the daemon holds while nothing happens.

use crate::common::{Claude, Daemon, Scene, payload};
use crate::table::Table;

const SESSIONS: usize = 20;

/// A field of /proc/PID/smaps_rollup, with a device connected and after a prompt in each session.
fn idle_memory(field: &str) -> Vec<String> {
    let mut scene = Scene::new();
    let sessions: Vec<_> = (0..SESSIONS).map(|number| Claude::new(&scene.home, &format!("app{number}"))).collect();
    for claude in &sessions {
        claude.set_status("idle");
        let hook = claude.call(None, "call", "make");
        let card = scene.glasses.card();
        claude.tell(payload("Stop"));
        scene.glasses.expect_gone(&card);
        drop(hook);
    }
    scene.glasses.catch_up();
    cell(&scene.daemon, "smaps_rollup", field)
}

pub fn cell(daemon: &Daemon, file: &str, field: &str) -> Vec<String> {
    let kibibytes = daemon.figure(file, field) as f64;
    vec![format!("{:.2} MB", kibibytes * 1024.0 / 1e6)]
}

pub fn rows(table: &mut Table) {
    table.row("Idle daemon, private memory", || idle_memory("Anonymous:"));
    table.row("Idle daemon, resident memory", || idle_memory("Rss:"));
}
