//! Plays every example in `docs/protocol.md` against the daemon.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Home, Inbox, READING_TIME, Site, bash_event, line};

struct Page {
    /// Those not yet played. Each type's are played in the page's order.
    examples: Vec<Value>,
    /// What the words in capitals stand for.
    values: Value,
}

impl Page {
    fn read() -> Self {
        let text = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol.md")).unwrap();
        let lines = text.split("```json\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
        Self { examples: lines.map(|line| serde_json::from_str(line).unwrap()).collect(), values: json!({}) }
    }

    #[track_caller]
    fn take(&mut self, kind: &str) -> Value {
        let position = self.examples.iter().position(|example| example["type"] == kind).expect(kind);
        self.examples.remove(position)
    }

    #[track_caller]
    fn send(&mut self, device: &mut Device, kind: &str) {
        let fill =
            |text: String, (name, value): (&String, &Value)| text.replace(&format!("\"{name}\""), &value.to_string());
        let example = self.take(kind).to_string();
        device.send(self.values.as_object().unwrap().iter().fold(example, fill).parse().unwrap());
    }

    #[track_caller]
    fn expect(&mut self, device: &mut Device, kind: &str) {
        self.compare(kind, device.expect(kind));
    }

    #[track_caller]
    fn compare(&mut self, kind: &str, actual: Value) {
        let mut example = self.take(kind);
        for (name, shown) in example.as_object_mut().unwrap() {
            match shown.as_str() {
                Some(word @ ("RUN" | "PROMPT" | "SECRET" | "NOTE" | "REQUEST")) => {
                    self.values[word] = actual[name].clone()
                }
                _ if ["waitedMs", "version"].contains(&name.as_str()) => {}
                _ => continue,
            }
            *shown = actual[name].clone();
        }
        assert_eq!(actual, example);
    }
}

#[test]
fn every_example_is_true() {
    let (home, mut page) = (Home::new(), Page::read());
    let _daemon = home.start();
    let pairing = home.pair("laptop", "client");
    let mut claude = Claude::new(&home, "shop");
    claude.id = "s1".into();
    fs::create_dir(claude.project.join(".git")).unwrap();
    fs::write(claude.project.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    let inbox = Inbox::of(&mut claude);
    claude.append("");
    claude.start("startup");
    home.json(&["status"]);

    page.values["TOKEN"] = json!(pairing.token);
    let client = &mut Device::dial(pairing.port);
    page.send(client, "hello");
    page.expect(client, "ready");
    page.expect(client, "session_list");
    let stranger = &mut Device::dial(pairing.port);
    stranger.send(json!({"type": "hello", "protocol": 2, "token": "wrong"}));
    page.expect(stranger, "error");

    play_events(&mut page, client, &claude);
    play_work(&mut page, client, &claude);
    let client = &mut Device::dial(pairing.port);
    page.send(client, "hello");
    assert_eq!(client.expect("ready")["resumed"], true);
    page.send(client, "send_prompt");
    let text = inbox.take();
    claude.append_line(json!({"type": "queue-operation", "operation": "enqueue", "content": text}));
    page.expect(client, "send_result");
    page.expect(client, "send_status");

    claude.tell(json!({"hook_event_name": "Notification", "notification_type": "elicitation_dialog", "message": "Claude Code needs your input"}));
    page.expect(client, "status");
    claude.event("PostToolBatch");
    play_prompts(&mut page, client, &claude);

    page.send(client, "ping");
    page.expect(client, "pong");
    page.compare("stream", Site::plain(pairing.port).events(&pairing.token).next().unwrap());

    play_notifications_and_tools(&mut page, &mut Device::dial(pairing.port), &home);

    page.values["TOKEN"] = json!(home.pair("glasses", "rokid").token);
    let glasses = &mut Device::dial(pairing.port);
    page.send(glasses, "hello");
    page.expect(glasses, "ready");
    let hook = claude.ask_to_run("git push");
    page.expect(glasses, "permission_request");
    std::thread::sleep(READING_TIME);
    page.send(glasses, "permission_response");
    page.expect(glasses, "permission_cancel");
    assert_eq!(hook.behavior(), "deny");
    assert_eq!(json!(page.examples), json!([]), "examples that were not played");
}

fn play_events(page: &mut Page, client: &mut Device, claude: &Claude) {
    claude.submit("Ship it");
    page.expect(client, "user_message");
    claude.stream("m", 0, "Running the **tests** first.\n", true);
    page.expect(client, "assistant_delta");
    claude.append_line(line::call("toolu_1", "Bash", json!({"command": "npm test"})));
    page.expect(client, "tool_use");
    claude.tell(bash_event("PostToolUse", None, "toolu_1", "npm test"));
    page.expect(client, "tool_result");
    claude.append_line(line::call(
        "toolu_2",
        "TodoWrite",
        json!({"todos": [{"content": "Push", "status": "in_progress"}]}),
    ));
    page.expect(client, "todo_list");
    let text = "API Error: Request rejected (429)";
    claude.tell(json!({"hook_event_name": "StopFailure", "error": "rate_limit", "last_assistant_message": text}));
    page.expect(client, "api_error");
    page.expect(client, "turn_done");
    claude.start("compact");
    page.expect(client, "note");
}

fn play_work(page: &mut Page, client: &mut Device, claude: &Claude) {
    claude.append_line(line::result("toolu_1", "\x1b[31m3 failed\x1b[0m, 9 passed", false));
    page.send(client, "get_call");
    page.expect(client, "reply");
}

fn play_prompts(page: &mut Page, client: &mut Device, claude: &Claude) {
    let rule = json!({"toolName": "Bash", "ruleContent": "git push *"});
    let hook = claude.ask(json!({
        "hook_event_name": "PermissionRequest",
        "tool_name": "Bash",
        "tool_input": {"command": "git push", "description": "Publish the fix"},
        "permission_suggestions": [{"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "localSettings"}],
    }));
    page.expect(client, "permission_request");
    page.send(client, "permission_activity");
    page.send(client, "permission_response");
    page.expect(client, "permission_cancel");
    page.expect(client, "permission_result");
    assert_eq!(hook.behavior(), "allow");

    for tool in ["AskUserQuestion", "ExitPlanMode"] {
        let input = page.examples.iter().find(|example| example["tool"] == tool).unwrap()["input"].clone();
        let hook = claude.ask_for(tool, input);
        page.expect(client, "permission_request");
        page.send(client, "permission_response");
        assert_eq!(hook.behavior(), "allow");
    }
    assert!(client.received.iter().all(|message| message["type"] != "error"));
}

fn play_notifications_and_tools(page: &mut Page, client: &mut Device, home: &Home) {
    page.send(client, "hello");
    home.run(&["notify", "The build has ended"]);
    page.expect(client, "notification");
    page.send(client, "ack");
    let mut mcp = home.mcp();
    mcp.call("show_text", json!({"text": "Turn left", "seconds": 5})).unwrap();
    page.expect(client, "display");
    mcp.call("buzz", json!({"pattern": "double"})).unwrap();
    page.expect(client, "haptic");
    mcp.begin("capture_photo", json!({}));
    page.expect(client, "capture_photo");
    page.send(client, "photo_error");
    assert_eq!(mcp.outcome(), Err("The lens is covered.".into()));
    assert_eq!(home.json(&["notify", "--list"]), json!([]));
}
