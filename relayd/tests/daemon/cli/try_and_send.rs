//! `clv try` by hand on protocol 2, `clv send`, and pairing a client, against the real daemon and hook.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Claude, Daemon, Home, Inbox, READING_TIME, Screen, bash_event, eventually, payload};

/// `clv try` on a terminal of 80 by 24, with a session named `bakery`.
struct Trial {
    screen: Screen,
    claude: Claude,
    _daemon: Daemon,
    home: Home,
}

impl Trial {
    fn new() -> Self {
        let home = Home::new();
        let _daemon = home.start();
        let mut screen = Screen::run(home.clv(&["try"]));
        screen.wait_for("connected");
        Self { screen, claude: Claude::new(&home, "bakery"), _daemon, home }
    }

    /// Waits until all of `words` are on the screen together.
    #[track_caller]
    fn see(&mut self, words: &[&str]) {
        eventually(&format!("{words:?}"), || {
            let mut terminal = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
            terminal.process(self.screen.printed().as_bytes());
            let shown = terminal.screen().contents();
            words.iter().all(|words| shown.contains(words)).then_some(())
        });
    }

    #[track_caller]
    fn read_and_press(&mut self, words: &[&str], keys: &str) {
        self.see(words);
        std::thread::sleep(READING_TIME);
        self.screen.press(keys);
    }
}

fn open_inbox(claude: &mut Claude) -> Inbox {
    let inbox = Inbox::of(claude);
    claude.start("startup");
    inbox
}

/// Takes the next message, and confirms it as Claude Code does.
fn take_message(claude: &Claude, inbox: &Inbox) -> String {
    let text = inbox.take();
    claude.submit(&text);
    text
}

#[test]
fn the_live_session_is_shown_and_takes_a_message() {
    let mut trial = Trial::new();
    let inbox = open_inbox(&mut trial.claude);
    trial.claude.tell(payload("MessageDisplay.final"));
    for event in ["PreToolUse", "PostToolUse"] {
        trial.claude.tell(bash_event(event, None, "call", "ls"));
    }
    trial.claude.tell(payload("StopFailure"));
    trial.see(&["[bakery · idle]", "I'll read `main.rs` first.", "Bash ls ✓ done", "! API Error"]);
    trial.screen.press("\ryes, go on");
    trial.see(&["from another session", "no open prompt", "> yes, go on"]);
    trial.screen.press("\r");
    assert_eq!(take_message(&trial.claude, &inbox), "yes, go on");
    trial.see(&["\"yes, go on\": delivered", "[bakery · working]"]);
}

#[test]
fn prompts_of_several_sessions_are_answered_in_any_order() {
    let mut trial = Trial::new();
    let edit =
        trial.claude.ask_for("Edit", json!({"file_path": "/a", "old_string": "old", "new_string": "new\u{1b}]0;"}));
    trial.see(&["Edit · bakery", "-old", "+new<U+001B>"]);
    assert!(trial.screen.printed().contains("\u{1b}[31m-old"));
    let other = Claude::new(&trial.home, "other");
    let commit = other.ask(payload("PermissionRequest.bash_prefix_rule"));
    trial.see(&["Edit · bakery", "1 of 2"]);
    trial.screen.press("\t");
    trial.read_and_press(&["Bash · other", "2 of 2", "Always: Bash(git commit"], "a");
    assert_eq!(commit.decision().unwrap()["updatedPermissions"][0]["type"], "addRules");
    trial.read_and_press(&["Edit · bakery"], "r");
    trial.see(&["Your reason"]);
    trial.screen.press("not yet\r");
    assert_eq!(edit.decision().unwrap(), json!({"behavior": "deny", "message": "not yet"}));

    let hook = trial.claude.ask_to_run("sleep 1");
    trial.read_and_press(&["│ sleep 1"], "s");
    assert_eq!(hook.decision().unwrap()["interrupt"], true);
    let hook = trial.claude.ask_to_run("sleep 2");
    trial.read_and_press(&["│ sleep 2"], "t");
    assert_eq!(hook.behavior(), "pass");
    trial.see(&["[bakery · needs the terminal]"]);
}

#[test]
fn questions_take_choices_and_own_words() {
    let mut trial = Trial::new();
    let hook = trial.claude.ask(payload("PermissionRequest.ask_user_question"));
    trial.read_and_press(&["Question 1/2", "2 ( ) SQLite: Embedded"], "12\r");
    trial.read_and_press(&["Question 2/2"], "1232o");
    trial.see(&["Your own answer"]);
    trial.screen.press("Logs\r");
    trial.read_and_press(&["o [x] Logs"], "\r");
    let answers = json!({"Which database?": "SQLite", "Which extras?": "Auth, Mail, Logs"});
    assert_eq!(hook.decision().unwrap()["updatedInput"]["answers"], answers);
}

#[test]
fn a_plan_is_sent_back_or_approved_with_a_mode() {
    let mut trial = Trial::new();
    let hook = trial.claude.ask_for("ExitPlanMode", json!({"plan": "Do it all"}));
    trial.read_and_press(&["Do it all", "r feedback"], "r");
    trial.see(&["What should change?"]);
    trial.screen.press("\u{1b}[200~Less,\ry\u{1b}[201~\r");
    assert_eq!(hook.decision().unwrap(), json!({"behavior": "deny", "message": "Less,\ny"}));
    let hook = trial.claude.ask_for("ExitPlanMode", json!({"plan": "Do some"}));
    trial.read_and_press(&["Do some", "3 ( ) accept all edits"], "3y");
    assert_eq!(hook.decision().unwrap()["updatedPermissions"][0]["mode"], "acceptEdits");
}

#[test]
fn send_finds_its_session_and_succeeds_only_when_that_has_the_text() {
    let home = Home::new();
    assert!(home.fail(&["send", "hello"]).contains("clv service start"));
    let _daemon = home.start();
    assert!(home.fail(&["send", "hello"]).contains("no session is running"));
    let wait_for_session =
        |position: usize| eventually("a session", || home.json(&["status"])["sessions"].get(position).cloned());
    let mut bakery = Claude::new(&home, "bakery");
    let inbox = open_inbox(&mut bakery);
    wait_for_session(0);
    let send = |args: &[&str], folder: &std::path::Path, text: &str| {
        let mut command = home.clv(&[&["send"], args].concat());
        let process = command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(take_message(&bakery, &inbox), text);
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("another session"));
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(send(&["go", "on"], home.path(), "go on"), "Delivered to bakery.\n");

    let bank = Claude::new(&home, "bank");
    bank.event("SessionStart");
    wait_for_session(1);
    let error = home.fail(&["send", "hello"]);
    assert!(["--session", "bakery", "bank"].iter().all(|word| error.contains(word)), "{error}");
    assert!(home.fail(&["send", "--session", "ba", "hello"]).contains("fits several"));
    assert!(home.fail(&["send", "--session", "shop", "hello"]).contains("no session fits"));
    let inside = bakery.project.join("src");
    std::fs::create_dir(&inside).unwrap();
    send(&["by folder"], &inside, "by folder");
    let report: Value =
        serde_json::from_str(&send(&["--json", "--session", "BAKERY", "x"], &bank.project, "x")).unwrap();
    assert_eq!((&report["ok"], &report["status"]), (&json!(true), &json!("delivered")));

    let output = home.clv(&["send", "--json", "--session", "bank", "hello"]).output().unwrap();
    assert!(!output.status.success());
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"], "failed");
}

#[test]
fn a_client_is_paired_with_a_url_and_a_token_and_beyond_loopback_a_fingerprint() {
    let home = Home::new();
    let output =
        home.clv(&["pair", "script", "--app", "client", "--host", "127.0.0.1", "--port", "5001"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("URL    ws://127.0.0.1:5001/ws\nToken  ") && !printed.contains('█'), "{printed}");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("warning"));
    let far = home.run(&["pair", "far", "--app", "client", "--host", "10.0.0.9"]);
    assert!(far.contains("URL    wss://10.0.0.9:5001/ws\n") && far.contains("fingerprint") && !far.contains("browser"));
}
