//! Who may ask for a call or for history, and what never leaves.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Live, git, line, story_of};
use crate::sessions::remote_machines::session_on;

#[track_caller]
fn assert_refused(reply: Value, cause: &str) {
    assert!(reply["ok"] == false && reply["message"].as_str().unwrap().contains(cause), "{reply}");
    assert_eq!(reply.as_object().unwrap().len(), ["type", "id", "ok", "message"].len());
}

#[track_caller]
fn assert_both_refused(device: &mut Device, session: &str, cause: &str) {
    for kind in ["get_call", "get_history"] {
        assert_refused(device.request(json!({"type": kind, "session": session, "call": "call"})), cause);
    }
}

#[test]
fn only_trusted_tokens_may_ask_and_only_of_a_public_session_here() {
    let mut live = Live::configured("private_folders = ['~/secret']");
    live.claude.record_command("call", "make", "Built");
    assert_eq!(Device::client(&live.home.pair("phone", "web")).get_call("call")["output"]["text"], "Built");
    assert_both_refused(&mut Device::client(&live.home.pair("glasses", "g2")), "app", "Only a browser");

    let private = Claude::new(&live.home, "secret");
    private.record_command("call", "make", "Built");
    private.start("resume");
    let remote = session_on(&live.home, "build", "shop");
    remote.record_command("call", "make", "Built");
    remote.start("resume");
    live.client.until_listed("id", &["app", "build/shop"]);
    assert_both_refused(&mut live.client, "secret", "no such session");
    assert_both_refused(&mut live.client, "build/shop", "runs on build");

    live.home.run(&["pause"]);
    assert_both_refused(&mut live.client, "app", "paused");
}

#[test]
fn show_output_turns_calls_off_and_leaves_history() {
    let mut live = Live::configured("show_output = false");
    live.claude.record_command("call", "make", "Built");
    assert_refused(live.client.get_call("call"), "show_output");
    assert_eq!(live.client.get_history(&Value::Null)["ok"], true);
}

fn with_private_folders() -> Live {
    let live = Live::configured("private_folders = ['~/app/hr/pay', '~/app/my notes']");
    fs::create_dir_all(live.claude.project.join("hr/pay")).unwrap();
    symlink("hr/pay", live.claude.project.join("link")).unwrap();
    live
}

#[test]
fn a_call_that_names_a_private_folder_is_refused_and_left_out_of_lists() {
    let mut live = with_private_folders();
    let absolute = format!("cc -I{}/hr/pay", live.claude.project.display());
    let commands = [
        &absolute,
        "cat hr/pay/list",
        "cat ./src/../hr/pay/list",
        "cat ~/app/hr/pay/list",
        "cat \"$HOME\"/app/hr/pay/list",
        "ls link",
        "cd hr && ls pay",
        r"cat my\ notes/list",
    ];
    let mut inputs: Vec<_> = commands.iter().map(|command| ("Bash", json!({"command": command}))).collect();
    inputs.push(("Read", json!({"file_path": live.claude.project.join("link/list")})));
    inputs.push(("mcp__files__read", json!({"sources": [{"path": "my notes"}]})));
    for (number, (tool, input)) in inputs.into_iter().enumerate() {
        live.claude.record_call(&format!("call{number}"), tool, input, json!("Salaries"), json!({}));
        assert_refused(live.client.get_call(&format!("call{number}")), "private folder");
    }
    live.claude.record_command("near", "ls hr/payments", "Public");
    assert_eq!(live.client.get_call("near")["output"]["text"], "Public");

    live.claude.append_line(line::call("agent", "Agent", json!({"description": "Look"})));
    let inner = [line::text("Hm.\nSee hr/pay/list"), line::call("inner", "Bash", json!({"command": "ls hr/pay"}))];
    live.claude.record_subagent("a1", "agent", &inner);
    assert_eq!(story_of(live.client.get_call("agent")["events"].as_array().unwrap()), ["Hm.\n"]);
    assert_refused(live.client.get_call("inner"), "private folder");

    live.claude.write_messages(0..20);
    live.client.until(|message| message["text"] == "Message 19");
    live.reconnect();
    let history = live.client.get_history(&Value::Null);
    assert_eq!(story_of(history["events"].as_array().unwrap()), ["Bash(ls hr/payments)", "[done]", "Agent(Look)"]);
}

#[test]
fn output_lacks_the_lines_of_private_files() {
    let mut live = with_private_folders();
    let grep =
        "src/a:1:total\n\x1b[35mhr/pay\x1b[m/list:2:Salary\n./link/list-3-Salary\nmy notes/a:Salary\nsrc/b:4:total";
    live.claude.record_command("grep", "grep -R total .", grep);
    let reply = live.client.get_call("grep");
    assert_eq!(reply["output"]["text"], "src/a:1:total\nsrc/b:4:total");
    assert!(reply["remark"].as_str().unwrap().contains("left out"));

    let public = "diff --git a/src/a b/src/a\n+total";
    let diff = format!("diff --git a/hr/pay/list b/hr/pay/list\n{}{public}", "+Salary\n".repeat(10_000));
    live.claude.record_command("diff", "git diff", &diff);
    assert_eq!(live.client.get_call("diff")["output"]["text"], public);
}

#[test]
fn the_agents_own_credentials_never_leave() {
    let mut live = Live::new();
    let file = live.home.path().join(".claude/.credentials.json");
    fs::write(&file, "Made up").unwrap();
    symlink(&file, live.claude.project.join("link")).unwrap();
    live.claude.record_call("read", "Read", json!({"file_path": file}), json!("Made up"), json!({}));
    live.claude.record_command("link", "cat link", "Made up");
    live.claude.record_command("variable", "cat $CLAUDE_CONFIG_DIR/.credentials.json", "Made up");
    for call in ["read", "link", "variable"] {
        assert_refused(live.client.get_call(call), "credentials");
    }
    live.claude.record_command("grep", "grep -r up ~", &format!("{}:Made up\nnotes:up", file.display()));
    assert_eq!(live.client.get_call("grep")["output"]["text"], "notes:up");
}

#[test]
fn control_codes_are_made_harmless_and_markup_stays_text() {
    let mut live = Live::new();
    let rows = [
        ("<img src=x onerror=alert(1)>", "<img src=x onerror=alert(1)>"),
        ("10%\r50%\r100%\r\ndone\r", "100%\ndone"),
        ("wait\x1b[2K\x1b[1Gready", "ready"),
        ("\x1b[2J\x1b[H\x1b[8mshown\x1b[?25l", "shown"),
        ("\x1b]52;c;YQ==\x07\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]0;never ended\n3 failed", "\n3 failed"),
        ("a\x08\0\u{9b}\u{202e}\u{200b}\tb", "a<U+0008><U+0000><U+009B><U+202E><U+200B>\tb"),
    ];
    for (number, (output, shown)) in rows.into_iter().enumerate() {
        live.claude.record_command(&format!("call{number}"), "make \u{202e}", output);
        let reply = live.client.get_call(&format!("call{number}"));
        assert_eq!([&reply["call"]["subject"], &reply["output"]["text"]], ["make <U+202E>", shown]);
    }
}

#[test]
fn a_private_folder_is_known_in_a_worktree_and_however_git_spells_it() {
    let mut live = Live::configured("private_folders = ['~/hr/pay', '~/hr/löhne']");
    let home = live.home.path().to_owned();
    git(&live.home, &home, &["init"]);
    git(&live.home, &home, &["commit", "--allow-empty", "-m", "First"]);
    git(&live.home, &home, &["worktree", "add", "copy"]);
    let read = json!({"file_path": home.join("copy/hr/pay/list")});
    live.claude.record_call("copy", "Read", read, json!("Salary"), json!({}));
    assert_refused(live.client.get_call("copy"), "private folder");

    let public = "diff --git a/app/a b/app/a\n+total";
    let headers = [
        "diff --git a/hr/pay/list b/hr/pay/list",
        r#"diff --git "a/hr/l\303\266hne/list" "b/hr/l\303\266hne/list""#,
        "diff --cc hr/pay/list",
        "diff -ru ../hr/pay/list /tmp/list",
    ];
    for (number, header) in headers.into_iter().enumerate() {
        live.claude.record_command(&format!("call{number}"), "git diff", &format!("{header}\n+Salary\n{public}"));
        assert_eq!(live.client.get_call(&format!("call{number}"))["output"]["text"], public, "{header}");
    }
}

#[test]
fn other_credentials_our_keys_and_private_transcripts_never_leave() {
    let mut live = Live::configured("private_folders = ['~/secret']");
    let home = live.home.path().to_owned();
    let project = home.join("secret").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let rows = [
        (home.join(".claude.json"), Some("credentials")),
        (home.join(".claude-work/.credentials.json"), Some("credentials")),
        (live.home.data().join("key"), Some("Clairvoyant's own files")),
        (home.join(".claude/history.jsonl"), Some("private folder")),
        (home.join(format!(".claude/projects/{project}-inner/one.jsonl")), Some("private folder")),
        (home.join(format!(".claude/projects/{project}ary/one.jsonl")), None),
        (home.join(".claude/plans/plan.md"), None),
    ];
    for (number, (file, cause)) in rows.into_iter().enumerate() {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, "{}")).unwrap();
        let call = format!("call{number}");
        live.claude.record_call(&call, "Read", json!({"file_path": file}), json!("Made up"), json!({}));
        match cause {
            Some(cause) => assert_refused(live.client.get_call(&call), cause),
            None => assert_eq!(live.client.get_call(&call)["output"]["text"], "Made up"),
        }
    }
}
