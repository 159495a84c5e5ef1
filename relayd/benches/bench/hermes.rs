//! A prompt's round trip on the Hermes protocol. By button, as a spoken answer has to wait a second.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::common::{Hermes, Http, Talk, payload};
use crate::table::Table;
use crate::timing::{against_floor, start};

const REQUEST: &str = "PermissionRequest.bash_prefix_rule";

pub fn rows(table: &mut Table) {
    table.row("Round trip on Hermes /voice, hook start to exit", || {
        let talk = Talk::new();
        let mut client = Hermes::version_1(&talk.pairing, json!({"buttons": true}));
        round_trips(
            &talk,
            || (),
            |()| {
                let card = client.expect("approval_request");
                client.press(&card["id"], "once")
            },
        )
    });
    table.row("Round trip on the Hermes HTTP route, hook start to exit", || {
        let talk = Talk::new();
        let is_first = Cell::new(true);
        // The turn that leads to the prompt is under way before the clock starts.
        let begin_turn = || {
            if !is_first.replace(false) {
                talk.claude.stop("Committed.");
                assert_eq!(Http::get(&talk.pairing, "/pending").json()["items"][0]["origin"], "reply");
            }
            let turn = Http::post(&talk.pairing, "/turn", json!({"text": "Commit", "capabilities": {"buttons": true}}));
            talk.claude.submit(&talk.inbox.take());
            turn
        };
        round_trips(&talk, begin_turn, |turn| {
            let press = json!({"id": turn.json()["prompts"][0]["id"], "choice": "once"});
            Http::post(&talk.pairing, "/approval", press).json()
        })
    });
}

fn round_trips<T>(talk: &Talk, prepare: impl Fn() -> T, mut allow: impl FnMut(T) -> Value) -> Vec<String> {
    let request = talk.claude.own(payload(REQUEST));
    against_floor(300, &talk.claude, &request, || {
        let prepared = prepare();
        let (started, mut hook) = start(&talk.claude, "clv-hook", &["--wait"], &request);
        assert_eq!(allow(prepared)["ok"], true);
        hook.wait();
        let time = started.elapsed();
        assert_eq!(hook.behavior(), "allow");
        time
    })
}
