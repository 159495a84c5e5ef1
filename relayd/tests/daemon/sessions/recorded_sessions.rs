//! Two recorded sessions replay to what their terminals showed.

use std::fs;

use serde_json::Value;

use crate::common::{Live, each, story_of};

#[derive(Clone, Copy, PartialEq)]
enum Sources {
    /// Lines are written this many milliseconds after their time stamps.
    Both(u64),
    Hooks,
    Transcript,
}

const ALL: [Sources; 4] = [Sources::Both(0), Sources::Both(100), Sources::Hooks, Sources::Transcript];

fn read(sample: &str, file: &str) -> Vec<Value> {
    let path = format!("{}/tests/fixtures/transcripts/{sample}/{file}", env!("CARGO_MANIFEST_DIR"));
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Hook payloads and transcript lines, in the order in which they happened.
fn timeline(sample: &str, lag: u64) -> Vec<Value> {
    let (hooks, lines) = (read(sample, "hooks.ndjson"), read(sample, "transcript.jsonl"));
    let stamp =
        |line: &Value| Some(line["timestamp"].as_str()?.parse::<jiff::Timestamp>().unwrap().as_millisecond() as u64);
    // The two clocks meet at the first message.
    let mut clock = stamp(lines.iter().find(|line| line["origin"]["kind"] == "human").unwrap()).unwrap();
    let start = clock - hooks[1]["t_ms"].as_u64().unwrap();
    let mut steps: Vec<_> =
        hooks.iter().map(|it| (start + it["t_ms"].as_u64().unwrap(), it["payload"].clone())).collect();
    for line in lines {
        clock = clock.max(stamp(&line).unwrap_or(0));
        steps.push((clock + lag, line));
    }
    steps.sort_by_key(|(time, step)| (step["hook_event_name"] == "SessionEnd", *time));
    steps.into_iter().map(|(_, step)| step).collect()
}

/// Every message that a client got.
fn replay(sample: &str, sources: Sources) -> Vec<Value> {
    let (mut live, mut waiting) = (Live::before_the_session(), Vec::new());
    for step in timeline(sample, if let Sources::Both(lag) = sources { lag } else { 0 }) {
        match step["hook_event_name"].as_str() {
            None if sources == Sources::Hooks => {}
            None => {
                live.claude
                    .append(format!("{step}\n").replace("/home/dev/project", live.claude.project.to_str().unwrap()));
                // Or the file could be long by the daemon's first look, and be taken for history.
                if step["origin"]["kind"] == "human" && live.client.story().is_empty() {
                    live.client.expect("user_message");
                }
            }
            Some("SessionStart" | "SessionEnd") => live.claude.tell(step),
            Some(_) if sources == Sources::Transcript => {}
            Some("PermissionRequest") => {
                waiting.push(live.claude.ask(step));
                live.client.card();
            }
            Some(_) => live.claude.tell(step),
        }
    }
    live.client.until_listed("id", &[]);
    live.client.received
}

#[test]
fn a_session_with_edits_denials_and_messages() {
    let shown = [
        "> Change the greeting to goodbye",
        "I'll read `main.rs` first.",
        "Read(main.rs)",
        "[done]",
        "Changing the greeting.",
        "Edit(main.rs)",
        "[done]",
        "Write(NOTES.md)",
        "[done]",
        "Bash(rm -rf target)",
        "[denied]",
        "AskUserQuestion(Commit now?)",
        "[done]",
        "## Done\n\n- Changed the **greeting**\n- Wrote `NOTES.md`",
        "[turn]",
        "> Commit it after all",
        "Bash(git commit -am greeting)",
        "[denied]",
        "[turn interrupted]",
        "> Is anything left to do?",
        "Nothing else is left.",
        "[turn]",
        "> Wait a moment",
        "Bash(sleep 2)",
        "[done]",
        "Noted.",
        "[turn]",
    ];
    each(ALL, |sources| {
        let mut story = story_of(&replay("basic", sources));
        // The hook has it when it is typed, the transcript when the running command has ended.
        let typed = story.iter().position(|line| line == "> Typed while busy").unwrap();
        story.remove(typed);
        assert_eq!(story, shown);
        assert!(["[done]", "Noted."].contains(&shown[typed]) && typed > shown.len() - 4);
    });
}

#[test]
fn a_session_with_background_subagents() {
    let round = ["> delegate", "Agent(Helper job)", "[done]", "main continues", "[turn]", "Done.", "[turn]"];
    // The user stopped the last subagent, which no hook reports.
    let ends = ["[done]", "[done]", "[done]", "[denied]", "[denied]"];
    let calls = (1..=6).map(|number| format!("Bash(sleep 2; touch s{number})"));
    let theirs: Vec<_> =
        calls.zip(0..).flat_map(|(call, n)| [Some(call), ends.get(n).map(|&end| end.into())]).flatten().collect();
    each(ALL, |sources| {
        let messages = replay("background-subagents", sources);
        let is_theirs = |message: &&Value| {
            messages.iter().any(|call| call["agent"] == "general-purpose" && call["id"] == message["id"])
        };
        let (subagents, main): (Vec<_>, Vec<_>) = messages.iter().partition(is_theirs);
        assert_eq!(story_of(main), round.repeat(6));
        assert_eq!(story_of(subagents), if sources == Sources::Transcript { &[] } else { &theirs[..] });
    });
}
