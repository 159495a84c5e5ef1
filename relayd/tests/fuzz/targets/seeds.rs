//! Where each target starts: the scripts in `seeds/`, what Claude Code was recorded to write, and the protocol's page.

use std::fs;

use serde_json::Value;

use super::{Target, hook, json};
use crate::RELAYD;

/// Cards and speech, beside the whole prompts that every script's witness gets.
const WATCHERS: &str = r#"open /ws
send {"type":"hello","token":"OTHER"}
open /voice TOKEN
send {"type":"hello","protocol":1,"device":{"capabilities":{}}}"#;
const CLIENT: &str = r#"open /ws
send {"type":"hello","protocol":2,"token":"TOKEN","features":["notifications","display","camera"]}"#;
const RECORDINGS: [&str; 2] = ["basic", "background-subagents"];
const LINES_PER_SEED: usize = 6;

impl Target {
    pub fn seeds(&self) -> Vec<String> {
        let written = read(&format!("tests/fuzz/seeds/{}.txt", self.name));
        let scripts =
            written.split("\n\n").map(|script| script.lines().map(with_payload).collect::<Vec<_>>().join("\n"));
        scripts.chain(self.recorded_seeds()).collect()
    }

    fn recorded_seeds(&self) -> Vec<String> {
        let after = |opening: &str, steps: Vec<String>| -> Vec<String> {
            steps.chunks(LINES_PER_SEED).map(|steps| format!("{opening}\n{}\nwait 800", steps.join("\n"))).collect()
        };
        let recorded =
            |file: &str| RECORDINGS.map(|name| read(&format!("tests/fixtures/transcripts/{name}/{file}"))).concat();
        let asking = with_payload("hook @PermissionRequest.bash_touch");
        match self.name {
            "hook-framing" => {
                let framed = hook::frame(
                    b"CLV_HOLD=1\0",
                    asking.trim_start_matches("hook ").replace("HOME", "/").replace("TRANSCRIPT", "").as_bytes(),
                );
                let escape = |&byte: &u8| {
                    if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("\\x{byte:02x}") }
                };
                vec![format!("frame {}", framed.iter().map(escape).collect::<String>())]
            }
            "hook-events" => {
                let files = fs::read_dir(format!("{RELAYD}/tests/payloads")).unwrap();
                let payloads = files.map(|file| json(&fs::read(file.unwrap().path()).unwrap()));
                let alone = payloads.map(|payload| format!("{WATCHERS}\nhook {}", localised(payload)));
                let step = |line: &str| format!("hook {}", localised(json(line.as_bytes())["payload"].take()));
                alone.chain(after(WATCHERS, recorded("hooks.ndjson").lines().map(step).collect())).collect()
            }
            "transcript" => {
                let lines = recorded("transcript.jsonl");
                let short = lines.lines().filter(|line| line.len() < 2000);
                let steps = short.map(|line| format!("line {}", line.replace("/home/dev", "HOME")));
                after(&format!("{WATCHERS}\n{asking}"), steps.collect())
            }
            "clairvoyant-2" => {
                let page = read("../docs/protocol.md");
                let examples = page.lines().filter(|line| line.starts_with(r#"{"type":"#));
                examples.map(|line| format!("{CLIENT}\n{asking}\nsend {line}")).collect()
            }
            "settings" => vec![read("tests/fixtures/settings/lived-in.json")],
            _ => Vec::new(),
        }
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(format!("{RELAYD}/{path}")).unwrap()
}

/// `hook @Stop` has the recorded payload of that name.
fn with_payload(line: &str) -> String {
    let Some((verb, name)) = line.split_once(" @") else { return line.into() };
    format!("{verb} {}", localised(json(read(&format!("tests/payloads/{name}.json")).as_bytes())))
}

/// For the session `s1` in the scratch folder.
fn localised(mut payload: Value) -> String {
    (payload["session_id"], payload["transcript_path"]) = ("s1".into(), "TRANSCRIPT".into());
    payload.to_string().replace("/home/dev", "HOME")
}
