//! Large hook events.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{Claude, Device, Hook, Site, bash_event, eventually, line};
use crate::frames::dense;
use crate::rig::{
    MB, Rig, allow, allow_one, assert_peak_under, assert_stayed_small, deliver, event, report, respond, sized,
};

fn write(claude: &Claude, content: &str) -> Hook {
    claude.ask_for("Write", json!({"file_path": claude.project.join("big.csv"), "content": content}))
}

/// `None` if the prompt goes to the terminal.
fn held_write(rig: &mut Rig, content: &str) -> Option<(Hook, Value)> {
    let ask = |_| {
        let mut hook = write(&rig.claude, content);
        let prompt = eventually("a prompt, or a pass", || {
            let prompt = rig.client.catch_up().into_iter().find(|it| it["type"] == "permission_request");
            (prompt.is_some() || !hook.is_waiting()).then_some(prompt)
        });
        prompt.map(|prompt| (hook, prompt))
    };
    // On a busy machine, a debug build can keep a hook past its patience.
    (0..sized(5, 1)).find_map(ask)
}

fn with_output(claude: &Claude, bytes: usize) -> Vec<u8> {
    let mut payload = bash_event("PostToolUse", None, "call", "cat big");
    payload["tool_response"] = json!({"stdout": "a line of the output\n".repeat(bytes / 22)});
    event(claude, payload)
}

#[test]
#[ignore = "endurance"]
fn a_5_mb_write_is_shown_and_can_be_allowed() {
    let mut rig = Rig::new();
    let content = "1,2,3\n".repeat(5 * MB / 6);
    let (hook, prompt) = held_write(&mut rig, &content).expect("it passed");
    assert!(prompt["input"]["content"] == content.as_str() && prompt["truncated"].is_null());
    assert_eq!(prompt["diff"].as_str().unwrap().lines().count(), content.lines().count());
    let card = Device::glasses(&rig.home.pair("glasses", "rokid")).card();
    assert_eq!(card["description"], "Prompt too long: answer in the\nterminal\nWrite big.csv");
    respond(&mut rig.client, &prompt, "allow", None);
    assert_eq!(hook.behavior(), "allow");
    rig.assert_works();
    rig.assert_memory_returns();
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn a_6_mb_write_reaches_30_devices_in_under_64_mb() {
    let mut rig = Rig::new();
    let (content, other) = ("1,2,3\n".repeat(MB), Claude::new(&rig.home, "other"));
    let mut glasses = Device::glasses(&rig.home.pair("glasses", "rokid"));
    let (mut sockets, mut streams) = (Vec::new(), Vec::new());
    for number in 0..15 {
        let pairing = rig.home.pair(&format!("device-{number}"), "web");
        sockets.push(Device::client(&pairing));
        let site = if number % 2 == 0 { rig.home.site(pairing.port) } else { Site::plain(pairing.port) };
        let mut stream = site.events(&pairing.token);
        stream.expect("ready");
        streams.push(stream);
    }
    let ask = |_| {
        let mut hook = write(&rig.claude, &content);
        let is_held = eventually("a card, or a pass", || {
            let is_held = glasses.catch_up().iter().any(|it| it["type"] == "permission_request");
            (is_held || !hook.is_waiting()).then_some(is_held)
        });
        is_held.then_some(hook)
    };
    // On a busy machine, a debug build can keep a hook past its patience.
    let hook = (0..sized(5, 1)).find_map(ask).expect("it passed");
    let (started, small) = (Instant::now(), other.ask_to_run("date"));
    rig.home.wait_for_prompts(2);
    report(format!("another session's prompt was held after {:.0?}", started.elapsed()));

    // No device has read a byte yet, so the prompt is on its way to all of them at once.
    let prompt = rig.client.card();
    assert!(prompt["input"]["content"] == content.as_str());
    let is_same =
        |copy: Value| copy["input"] == prompt["input"] && copy["diff"] == prompt["diff"] && copy["waitedMs"].is_u64();
    assert!(sockets.into_iter().all(|mut socket| is_same(socket.card())));
    assert!(streams.iter_mut().all(|stream| is_same(stream.expect("permission_request"))));
    respond(&mut rig.client, &prompt, "allow", None);
    assert_eq!(hook.behavior(), "allow");
    allow(&mut rig.client, small, "date");
    assert_peak_under(&rig.daemon, 64 * MB);
    drop(streams);
    rig.assert_memory_returns();
}

#[test]
#[ignore = "endurance"]
fn a_prompt_past_a_limit_goes_to_the_terminal() {
    let mut rig = Rig::new();
    let mut too_large = write(&rig.claude, &"x".repeat(33 << 20));
    let lists: Value = serde_json::from_str(&dense(MB)).unwrap();
    rig.claude.append_line(line::call("call", "mcp__db__insert", json!({"rows": lists})));
    too_large.wait();
    assert_eq!(too_large.behavior(), "pass");
    assert_eq!(rig.claude.ask_for("mcp__db__insert", json!({"rows": lists})).behavior(), "pass");
    assert!(rig.client.catch_up().iter().all(|it| it["type"] != "permission_request"));
    rig.assert_works();
    rig.assert_memory_returns();
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn tool_output_is_never_copied_and_a_payload_on_its_way_holds_up_nobody() {
    let mut rig = Rig::new();
    let frame = with_output(&rig.claude, 20 * MB);
    let mut slow = UnixStream::connect(rig.home.hook_socket()).unwrap();
    let (start, rest) = frame.split_at(10 * MB);
    slow.write_all(start).unwrap();
    rig.assert_works();
    slow.write_all(rest).unwrap();
    assert_eq!(std::io::read_to_string(slow).unwrap(), "");
    let mut failure = bash_event("PostToolUseFailure", None, "call", "cat big");
    failure["error"] = "x".repeat(20 * MB).into();
    rig.deliver(&event(&rig.claude, failure));
    rig.assert_works();
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn memory_returns_after_a_burst_of_20_mb_payloads() {
    let mut rig = Rig::new();
    let (home, busy) = (rig.home.clone(), Claude::new(&rig.home, "busy"));
    let input = json!({"file_path": busy.project.join("big"), "content": "x".repeat(20 * MB)});
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_use_id": "w", "tool_input": input});
    // Smaller ones come last, as those are what an allocator that has seen large ones keeps.
    let frames = [with_output(&busy, 20 * MB), event(&busy, call), with_output(&busy, 5 * MB)];
    let mut slowest = Duration::ZERO;
    std::thread::scope(|scope| {
        let burst = || frames.iter().cycle().take(sized(3, 30)).for_each(|frame| deliver(&home, frame));
        let senders: Vec<_> = (0..sized(2, 4)).map(|_| scope.spawn(burst)).collect();
        // A debug build can be slow enough for a hook to give up.
        while sized(false, true) && !senders.iter().all(|sender| sender.is_finished()) {
            let (started, live) = (Instant::now(), &mut *rig);
            allow_one(&mut live.client, &live.claude);
            slowest = slowest.max(started.elapsed());
        }
    });
    if !slowest.is_zero() {
        report(format!("another session's slowest prompt took {slowest:.0?}"));
    }
    rig.assert_works();
    rig.assert_memory_returns();
}

#[test]
#[ignore = "endurance"]
fn prompts_too_large_to_show_keep_only_what_a_denial_needs() {
    let mut rig = Rig::new();
    let content = "x".repeat(9 * MB);
    let held: Vec<_> = (0..8).map(|_| held_write(&mut rig, &content).expect("it passed")).collect();
    assert_stayed_small(&rig.daemon);
    for (hook, prompt) in held {
        assert_eq!((&prompt["description"], &prompt["truncated"]), (&json!("big.csv"), &json!(true)));
        respond(&mut rig.client, &prompt, "deny", None);
        assert_eq!(hook.behavior(), "deny");
    }
}

#[test]
#[ignore = "endurance"]
fn large_prompts_past_their_total_go_to_the_terminal_and_small_ones_still_arrive() {
    let mut rig = Rig::new();
    let content = "x".repeat(6 * MB);
    let mut held: Vec<_> = (0..3).map(|_| held_write(&mut rig, &content).expect("it passed")).collect();
    assert!(held_write(&mut rig, &content).is_none());
    assert!(held_write(&mut rig, "small").is_some());
    let (hook, prompt) = held.remove(0);
    respond(&mut rig.client, &prompt, "deny", None);
    assert_eq!(hook.behavior(), "deny");
    assert!(held_write(&mut rig, &content).is_some());
}
