//! The real executables in a scratch HOME, a stand-in for Claude Code, and a device.

#![allow(dead_code, unused_imports, reason = "each test file uses its own part")]

mod claude;
mod connection;
mod device;
mod git;
mod hermes;
mod home;
mod inbox;
mod live;
mod mcp;
mod patient_hook;
mod ports;
mod scene;
mod screen;
mod terminal;
mod web;
mod work;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

pub use claude::{Claude, Hook, bash_event, payload};
pub use connection::Connection;
pub use device::{Device, READING_TIME, words};
pub use git::{git, git_command};
pub use hermes::{ANSWER_DELAY, Hermes, Http, Talk};
pub use home::{Daemon, Home, Pairing};
pub use inbox::Inbox;
pub use live::{Live, line, story_of};
pub use mcp::Mcp;
pub use patient_hook::PatientHook;
pub use ports::free_port;
pub use scene::Scene;
pub use screen::Screen;
pub use terminal::Terminal;
pub use web::{Events, Site, Stream};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// For what sends no event when it happens.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Writes an executable shell script. A child does the writing: a file that one of our threads has open while
/// another forks is "busy", and cannot be run.
pub fn write_script(path: &Path, body: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let write = r#"printf '#!/bin/sh\n%s\n' "$0" >"$1.new" && chmod 755 "$1.new" && mv -f "$1.new" "$1""#;
    assert!(Command::new("/bin/sh").args(["-c", write, body]).arg(path).status().unwrap().success());
}

/// Checks the rows of a table side by side, as each one mostly waits.
pub fn each<Row: Send>(rows: impl IntoIterator<Item = Row>, check: impl Fn(Row) + Sync) {
    let check = &check;
    std::thread::scope(|scope| {
        for (row, number) in rows.into_iter().zip(1..) {
            let name = format!("{} row {number}", std::thread::current().name().unwrap_or_default());
            std::thread::Builder::new().name(name).spawn_scoped(scope, move || check(row)).unwrap();
        }
    });
}
