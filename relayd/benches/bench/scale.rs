//! A round trip on protocol 2, as the work around it grows.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::client::{Socket, Stage};
use crate::common::{Claude, line, payload};
use crate::table::{Measured, Table};

const RUNS: usize = 300;
/// Each size's name, its bytes, and how many runs it gets.
const SIZES: [(&str, usize, usize); 4] =
    [("1 KB", 1_000, RUNS), ("100 KB", 100_000, RUNS), ("1 MB", 1_000_000, 100), ("10 MB", 10_000_000, 30)];
const STREAMING_SESSIONS: usize = 10;
/// Several times as fast as a model writes.
const BETWEEN_LINES: Duration = Duration::from_millis(10);

pub fn rows(table: &mut Table) {
    for count in [10, 100] {
        table.row(&format!("Round trip, {count} sessions with open prompts"), || among_sessions(count));
    }
    for count in [10, 100] {
        table.row(&format!("Round trip, {count} devices"), || among_devices(count));
    }
    for (size, bytes, runs) in SIZES {
        table.row(&format!("Round trip, a Write of {size}"), || of_size(bytes, runs));
    }
    table.row("Round trip while 10 sessions stream text", while_streaming);
}

fn others(stage: &Stage, count: usize) -> Vec<Claude> {
    let others: Vec<_> = (0..count).map(|number| Claude::new(&stage.home, &format!("other{number}"))).collect();
    for claude in &others {
        claude.append("");
        claude.start("startup");
    }
    others
}

fn among_sessions(count: usize) -> Measured {
    let stage = Stage::new("client", false);
    let (mut socket, others) = (Socket::hello(&stage.site, &stage.token, 2), others(&stage, count - 1));
    let ask = |claude: &Claude| (claude.ask_to_run("make"), socket.expect("permission_request"));
    let _open: Vec<_> = others.iter().map(ask).collect();
    stage.round_trips(RUNS, &stage.request(), &mut socket, Socket::allow, Socket::await_result)
}

/// The one that connected last answers.
fn among_devices(count: usize) -> Measured {
    let stage = Stage::new("client", false);
    let connect = |number| Socket::hello(&stage.site, &stage.home.pair(&format!("d{number}"), "client").token, 2);
    let mut sockets: Vec<_> = (0..count).map(connect).collect();
    let settle = |sockets: &mut Vec<Socket>| sockets.iter_mut().for_each(|it| drop(it.expect("permission_cancel")));
    stage.round_trips(RUNS, &stage.request(), &mut sockets, |sockets| sockets[count - 1].allow(), settle)
}

/// Denied, as a device can do no more with the largest.
fn of_size(bytes: usize, runs: usize) -> Measured {
    const LINE: &str = "    let name = format!(\"{first} {last}\"); // «…»\n";
    let stage = Stage::new("client", false);
    let mut request = payload(crate::client::REQUEST);
    let content = LINE.repeat(bytes / json!(LINE).to_string().len());
    (request["tool_name"], request["tool_input"]) =
        (json!("Write"), json!({"file_path": "/tmp/a", "content": content}));
    let (request, mut socket) = (stage.claude.own(request), Socket::hello(&stage.site, &stage.token, 2));
    stage.round_trips(runs, &request, &mut socket, |socket| socket.answer("deny"), Socket::await_result)
}

fn while_streaming() -> Measured {
    let (stage, is_over) = (Stage::new("client", false), AtomicBool::new(false));
    let (mut socket, others) = (Socket::hello(&stage.site, &stage.token, 2), others(&stage, STREAMING_SESSIONS));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for claude in others.iter().cycle().take_while(|_| !is_over.load(Ordering::Relaxed)) {
                claude.append_line(line::text(&"word ".repeat(200)));
                std::thread::sleep(BETWEEN_LINES / STREAMING_SESSIONS as u32);
            }
        });
        socket.expect("assistant_delta");
        let measured = stage.round_trips(RUNS, &stage.request(), &mut socket, Socket::allow, Socket::await_result);
        is_over.store(true, Ordering::Relaxed);
        measured
    })
}
