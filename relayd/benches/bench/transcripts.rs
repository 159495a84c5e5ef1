//! Following transcripts, short and long.

use std::fs::{self, File};
use std::io::Write;
use std::time::Instant;

use serde_json::{Value, json};

use crate::client::REQUEST;
use crate::common::{Claude, Live, line, payload};
use crate::table::{Measured, Table};
use crate::targets;
use crate::timing::{against_floor, start};

pub fn rows(table: &mut Table) {
    table.row(targets::TRANSCRIPT_LINE, || {
        let mut live = Live::new();
        let mut file = File::options().append(true).open(live.claude.transcript()).unwrap();
        against_floor(1000, &live.claude, b"", || {
            let text = format!("{}\n", line::text(&"word ".repeat(200)));
            let started = Instant::now();
            file.write_all(text.as_bytes()).unwrap();
            live.client.expect("assistant_delta");
            started.elapsed()
        })
    });
    table.row(targets::FIRST_PROMPT, || first_prompts(&mut with_long_transcript()));
    #[cfg(target_os = "linux")]
    table.row(targets::PEAK, || {
        let mut live = with_long_transcript();
        first_prompts(&mut live);
        Measured::bytes(1024 * live.daemon.figure("status", "VmHWM:"))
    });
    // The search for a call goes from both ends, so the middle is its worst case.
    table.row(targets::FIRST_CALL, || replies(json!({"type": "get_call", "call": "toolu_0"})));
    table.row(targets::MIDDLE_CALL, || replies(json!({"type": "get_call", "call": "toolu_1000"})));
    table.row(targets::HISTORY, || replies(json!({"type": "get_history"})));
    table.row("Hook start to the card, during a get_call", prompts_during_a_search);
}

fn prompts_during_a_search() -> Measured {
    let mut live = with_long_transcript();
    live.start_session();
    live.client.expect("turn_done");
    let request = live.claude.own(payload(REQUEST));
    against_floor(100, &live.claude, &request, || {
        live.client.send(json!({"type": "get_call", "id": "c", "session": live.claude.id, "call": "toolu_1000"}));
        let (started, _hook) = start(&live.claude, "clv-hook", &["--wait"], &request);
        let mut time = None;
        for _ in 0..2 {
            if live.client.until(|it| it["type"] == "reply" || it["type"] == "permission_request")["type"] != "reply" {
                time = Some(started.elapsed());
            }
        }
        time.unwrap()
    })
}

fn replies(request: Value) -> Measured {
    let mut live = with_long_transcript();
    live.start_session();
    live.client.expect("turn_done");
    against_floor(100, &live.claude, b"", || {
        let started = Instant::now();
        assert_eq!(live.client.request(request.clone())["ok"], true);
        started.elapsed()
    })
}

/// As in real ones, most of the bytes are in lines that tell nothing.
fn with_long_transcript() -> Live {
    let live = Live::before_the_session();
    let bulk = json!({"type": "api-request-blob", "content": "word ".repeat(20_000)});
    for number in 0..2000 {
        if number % 100 == 0 {
            live.claude.record_command(&format!("toolu_{number}"), "make test", &"A test has passed\n".repeat(1000));
        }
        live.claude.append(format!("{bulk}\n{}\n", line::text("More")));
    }
    live.claude.append_line(line::turn_end());
    live
}

/// Each is the daemon's first news of another session.
fn first_prompts(live: &mut Live) -> Measured {
    let mut names = (0..).map(|number| format!("app{number}"));
    against_floor(100, &live.claude, &live.claude.own(payload(REQUEST)), || {
        let claude = Claude::new(&live.home, &names.next().unwrap());
        fs::hard_link(live.claude.transcript(), claude.transcript()).unwrap();
        let (started, _hook) = start(&claude, "clv-hook", &["--wait"], &claude.own(payload(REQUEST)));
        live.client.card();
        let time = started.elapsed();
        live.client.expect("turn_done");
        drop(claude);
        live.client.until_listed("id", &[]);
        time
    })
}
