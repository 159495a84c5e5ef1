//! A prompt on each protocol, with and without TLS.

use std::io::{BufRead, BufReader, Write};
use std::time::Instant;

use serde_json::{Value, json};

use crate::client::{Socket, Stage};
use crate::table::{Measured, Table};
use crate::targets;
use crate::timing::{against_floor, start};

const RUNS: usize = 500;

pub fn rows(table: &mut Table) {
    type Measure = fn(&Stage) -> Measured;
    let protocols: [(&str, &str, Measure); 7] = [
        (targets::ROUND_TRIP, "client", websocket),
        ("Round trip, protocol 2 on /events", "client", event_stream),
        ("Round trip, Hermes on /voice", "hermes", hermes_socket),
        ("Hook start to the card, Rokid", "rokid", rokid),
        ("Request to the prompt, Hermes on /turn", "hermes", |stage| polls(stage, hermes_turn)),
        ("Request to the prompt, Omi", "omi", |stage| polls(stage, omi)),
        ("Request to the prompt, Pebble", "pebble", |stage| polls(stage, pebble)),
    ];
    for (name, app, measure) in protocols {
        table.row(name, || measure(&Stage::new(app, false)));
        table.row(&format!("{name}, TLS"), || measure(&Stage::new(app, true)));
    }
}

fn websocket(stage: &Stage) -> Measured {
    let mut socket = Socket::hello(&stage.site, &stage.token, 2);
    stage.round_trips(2 * RUNS, &stage.request(), &mut socket, Socket::allow, Socket::await_result)
}

/// As a browser does, it keeps a second connection open for what it sends.
fn event_stream(stage: &Stage) -> Measured {
    let mut events = stage.site.events(&stage.token);
    let head = format!("POST /send HTTP/1.1\r\nHost: clv\r\nAuthorization: Bearer {}\r\n", events.secret());
    let mut device = (events, BufReader::new(stage.site.connect_as("127.0.0.1").unwrap()));
    stage.round_trips(
        RUNS,
        &stage.request(),
        &mut device,
        |(events, posts)| {
            let card = events.expect("permission_request");
            let body = json!({"type": "permission_response", "session": card["session"], "id": card["id"], "decision": "allow"});
            let request = format!("{head}Content-Length: {}\r\n\r\n{body}", body.to_string().len());
            posts.get_mut().write_all(request.as_bytes()).unwrap();
        },
        |(_, posts)| assert!(posts.lines().any(|line| line.unwrap() == "202 Accepted")),
    )
}

/// By button, as a spoken answer has to wait a second.
fn hermes_socket(stage: &Stage) -> Measured {
    let mut socket = Socket::dial(&stage.site, &format!("/voice?token={}", stage.token));
    socket.send(json!({"type": "hello", "protocol": 1, "device": {"capabilities": {"buttons": true}}}));
    socket.expect("hello_ack");
    let press = |socket: &mut Socket| {
        let card = socket.expect("approval_request");
        socket.send(json!({"type": "approval_response", "id": card.id, "choice": "once"}));
    };
    stage.round_trips(RUNS, &stage.request(), &mut socket, press, |socket| drop(socket.expect("approval_result")))
}

/// Its answers count only after 0.6 s.
fn rokid(stage: &Stage) -> Measured {
    let (mut socket, request) = (Socket::hello(&stage.site, &stage.token, 1), stage.request());
    against_floor(RUNS, &stage.claude, &request, || {
        let (started, hook) = start(&stage.claude, "clv-hook", &["--wait"], &request);
        socket.expect("permission_request");
        let time = started.elapsed();
        drop(hook);
        socket.expect("permission_cancel");
        time
    })
}

/// For devices that dial anew each time, and answer only by speech. `fetch` is given a count.
fn polls(stage: &Stage, fetch: fn(&Stage, usize) -> String) -> Measured {
    let (_hook, mut count) = (stage.claude.run_hook(&["--wait"], &stage.request()), 0);
    stage.home.wait_for_prompts(1);
    against_floor(RUNS, &stage.claude, b"", || {
        count += 1;
        let started = Instant::now();
        assert!(fetch(stage, count).contains("wants to run"));
        started.elapsed()
    })
}

fn post(stage: &Stage, path: &str, body: Value) -> String {
    String::from_utf8(stage.site.request(&format!("POST {path}"), &[], body.to_string()).body()).unwrap()
}

fn hermes_turn(stage: &Stage, _: usize) -> String {
    post(stage, &format!("/turn?token={}", stage.token), json!({"text": "repeat"}))
}

fn omi(stage: &Stage, count: usize) -> String {
    let segment = json!({"text": "Hey Claude, repeat", "is_user": true, "start": 10 * count, "end": 10 * count + 1});
    post(stage, &format!("/omi/{}/transcript", stage.token), json!([segment]))
}

fn pebble(stage: &Stage, _: usize) -> String {
    let mut socket = Socket::dial(&stage.site, &format!("/bobby/{}/query?prompt=repeat", stage.token));
    let mut frames = std::iter::repeat_with(|| socket.0.read().unwrap().to_string());
    frames.find(|frame| frame.starts_with('c')).unwrap()
}
