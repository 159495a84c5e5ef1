//! "Always" grants what the terminal's "don't ask again" grants, and only once that has been shown.

use serde_json::{Value, json};

use crate::common::{Scene, each, payload, words};

fn request(tool: &str, input: Value, suggestions: &[Value]) -> Value {
    json!({
        "hook_event_name": "PermissionRequest",
        "tool_name": tool,
        "tool_input": input,
        "permission_suggestions": suggestions,
    })
}

fn bash(command: &str, suggestions: &[Value]) -> Value {
    request("Bash", json!({"command": command}), suggestions)
}

fn write(path: &str, suggestions: &[Value]) -> Value {
    request("Write", json!({"file_path": path, "content": "x"}), suggestions)
}

fn rules(destination: &str, rules: &[(&str, &str)]) -> Value {
    let rules: Value = rules.iter().map(|(tool, content)| json!({"toolName": tool, "ruleContent": content})).collect();
    json!({"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination})
}

fn folder(path: &str) -> Value {
    json!({"type": "addDirectories", "directories": [path], "destination": "session"})
}

fn mode(mode: &str) -> Value {
    json!({"type": "setMode", "mode": mode, "destination": "session"})
}

fn captured(name: &str) -> Value {
    payload(&format!("PermissionRequest.{name}"))
}

/// Presses "always" and confirms it. Returns the decision, and the words in view for the grant.
fn choose_always(scene: &mut Scene, request: Value) -> (Value, String) {
    let hook = scene.claude.ask(request);
    let first = scene.glasses.card();
    let mut pages = scene.glasses.turn_pages(first);
    let last = pages.pop().unwrap();
    assert!(pages.iter().all(|page| page["canAlwaysAllow"] == false));
    let next = scene.glasses.answer(&last, "allow_always");
    let shown = if next["type"] == "permission_request" {
        let pages = scene.glasses.turn_pages(next);
        let confirm = if words(&pages[0]).starts_with("Hold to grant") { "allow_always" } else { "allow" };
        scene.glasses.answer(pages.last().unwrap(), confirm);
        pages.iter().map(|page| words(page).split_once(": ").unwrap().1.to_owned()).collect::<Vec<_>>().join(" ")
    } else {
        words(&last).split_once("Always: ").map_or("", |(_, grants)| grants).to_owned()
    };
    assert_eq!(last["canAlwaysAllow"], !shown.is_empty());
    (hook.decision().unwrap(), shown)
}

#[test]
fn it_echoes_the_suggestions_that_equal_the_terminals_choice() {
    const EDITS: &str = "accept all edits this session";
    let edits = || mode("acceptEdits");
    let mut in_plan_mode = captured("write");
    in_plan_mode["permission_mode"] = "plan".into();
    let read_and_init = rules("localSettings", &[("Read", "//out/**"), ("Bash", "git init *")]);
    let skill = rules("session", &[("Edit", "/.claude/skills/k/**")]);
    // The request, how many of its suggestions count, and what the device must show of them.
    let rows = [
        (captured("bash_prefix_rule"), 1, "Bash(git commit *)"),
        (captured("bash_exact_rule"), 1, "Bash(python3 -m json.tool --help)"),
        (captured("bash_compound"), 1, "Bash(mkdir -p out) Bash(git init *) Bash(python3 -c 'print(1)')"),
        (captured("mcp"), 1, "mcp__demo__echo"),
        (captured("webfetch"), 1, "WebFetch(domain:127.0.0.1)"),
        (captured("bash_outside"), 1, "access to /home/dev/other this session"),
        (captured("read_outside"), 1, "Read(//home/dev/other/**) this session"),
        (captured("edit"), 1, EDITS),
        (captured("write"), 1, EDITS),
        (captured("write_outside"), 2, "accept all edits this session access to /home/dev/other this session"),
        (in_plan_mode, 1, EDITS),
        (write("/home/dev/project/.git/x", &[edits()]), 1, EDITS),
        (write("/home/dev/project/.vscode/x", &[edits()]), 1, EDITS),
        (
            write("/home/dev/.bashrc", &[edits(), folder("/home/dev")]),
            2,
            "accept all edits this session access to /home/dev this session",
        ),
        (write("/home/dev/project/.claude/skills/k/SKILL.md", &[skill]), 1, "Edit(/.claude/skills/k/**) this session"),
        (bash("cat /out/f && git init", &[read_and_init]), 1, "Read(//out/**), Bash(git init *)"),
        (bash("cat /out/f", &[rules("session", &[("Read", "//out/**")])]), 1, "Read(//out/**) this session"),
        (
            bash("touch /out/a", &[rules("localSettings", &[("Bash", "touch *")]), folder("/out"), edits()]),
            2,
            "Bash(touch *), access to /out this session",
        ),
        (bash("make", &[rules("userSettings", &[("Bash", "make")])]), 1, "Bash(make) in every project"),
    ];
    each(rows, |(request, count, grants)| {
        let echoed = &request["permission_suggestions"].as_array().unwrap()[..count];
        let (decision, shown) = choose_always(&mut Scene::new(), request.clone());
        assert_eq!(decision, json!({"behavior": "allow", "updatedPermissions": echoed}));
        assert_eq!(shown, grants);
    });
}

#[test]
fn where_the_terminal_has_no_equal_it_is_a_plain_allow() {
    let changed = |field: &str, value: &str| {
        let mut suggestion = rules("localSettings", &[("Bash", "make")]);
        suggestion[field] = value.into();
        bash("make", &[suggestion])
    };
    let rows = [
        captured("bash_ask_rule"),
        captured("bash_subst"),
        write("/home/dev/project/.claude/x.md", &[mode("acceptEdits")]),
        write("/home/dev/.claude/x.md", &[mode("acceptEdits"), folder("/home/dev/.claude")]),
        write("/home/dev/project/a", &[mode("bypassPermissions")]),
        changed("type", "replaceRules"),
        changed("behavior", "deny"),
        changed("destination", "everywhere"),
        changed("scope", "wider"),
    ];
    each(rows, |request| {
        assert_eq!(choose_always(&mut Scene::new(), request), (json!({"behavior": "allow"}), String::new()));
    });
}

#[test]
fn a_tap_grants_nothing_lasting() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask(captured("bash_prefix_rule"));
    let card = scene.glasses.card();
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.decision().unwrap(), json!({"behavior": "allow"}));
}

#[test]
fn a_rule_that_did_not_fit_is_confirmed_and_can_be_turned_down() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask(captured("bash_compound"));
    let card = scene.glasses.card();
    let confirmation = scene.glasses.answer(&card, "allow_always");
    assert!(words(&confirmation).starts_with("Always allow"), "{confirmation}");
    assert_ne!(confirmation["id"], card["id"]);

    assert_eq!(scene.glasses.answer(&confirmation, "deny"), card);
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.decision().unwrap(), json!({"behavior": "allow"}));
}

#[test]
fn a_rule_too_long_to_show_is_not_offered() {
    let request = bash("make", &[rules("localSettings", &[("Bash", &"x".repeat(600))])]);
    assert_eq!(choose_always(&mut Scene::new(), request).0, json!({"behavior": "allow"}));
}
