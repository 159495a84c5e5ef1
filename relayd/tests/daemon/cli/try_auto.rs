//! `clv try --auto` on both apps and the glasses by hand, against the real daemon and hook.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Stdio};

use crate::common::{Claude, Home, Screen, each, eventually, payload};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

const APPS: [&str; 2] = ["client", "rokid"];

/// `clv try --auto`, once it has connected. It ends with its daemon at the latest.
struct Auto {
    process: Child,
    notes: BufReader<ChildStderr>,
}

impl Auto {
    fn start(home: &Home, args: &[&str]) -> Self {
        let mut command = home.clv(&[&["try", "--auto"], args].concat());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut auto = Self { notes: BufReader::new(process.stderr.take().unwrap()), process };
        assert!(auto.note().starts_with("Connected"));
        auto
    }

    fn note(&mut self) -> String {
        self.notes.by_ref().lines().next().unwrap().unwrap()
    }

    /// Whether it succeeded, and its stdout.
    fn finish(&mut self) -> (bool, String) {
        let status = eventually("clv try to end", || self.process.try_wait().unwrap());
        (status.success(), std::io::read_to_string(self.process.stdout.take().unwrap()).unwrap())
    }
}

#[test]
fn once_answers_one_prompt_and_leaves_no_device() {
    each(APPS, |app| {
        let home = Home::new();
        let _daemon = home.start();
        let claude = Claude::new(&home, "bakery");
        for (answer, word) in [("allow", "allowed"), ("deny", "denied")] {
            let mut auto = Auto::start(&home, &[answer, "--once", "--app", app]);
            assert_eq!(claude.ask_to_run("npm test").behavior(), answer);
            assert_eq!(auto.finish(), (true, format!("{word} [bakery] Bash: npm test\n")));
        }
        assert_eq!(home.json(&["devices"]), json!([]));
        eventually("the guest to go", || (home.json(&["status"])["daemon"]["connected"] == json!([])).then_some(()));
        assert_eq!(claude.ask_to_run("npm test").behavior(), "pass");
    });
}

#[test]
fn auto_turns_pages_and_prints_them_all() {
    let home = Home::new();
    let _daemon = home.start();
    let mut auto = Auto::start(&home, &["allow", "--once", "--app", "rokid"]);
    let command = format!("echo {}&& tail", "word ".repeat(20));
    assert_eq!(Claude::new(&home, "bakery").ask_to_run(&command).behavior(), "allow");
    let (succeeded, printed) = auto.finish();
    assert!(succeeded && printed.contains("Bash 1/2: echo") && printed.ends_with("&& tail\n"), "{printed}");
}

#[test]
fn a_prompt_too_long_to_allow_is_not_reported_as_allowed() {
    let home = Home::new();
    let _daemon = home.start();
    let mut auto = Auto::start(&home, &["allow", "--once", "--app", "rokid"]);
    let claude = Claude::new(&home, "bakery");
    let hook = claude.ask_to_run(&"word ".repeat(500));
    let (succeeded, printed) = auto.finish();
    assert!(!succeeded && printed.starts_with("left to the terminal"), "{printed}");
    assert_eq!(hook.behavior(), "pass");
}

#[test]
fn once_is_not_spent_on_a_notice() {
    let home = Home::new();
    let _daemon = home.start();
    let mut auto = Auto::start(&home, &["allow", "--once"]);
    let planner = Claude::new(&home, "planner");
    planner.tell(payload("Notification.elicitation_dialog"));
    assert_eq!(auto.note(), "[planner] needs the terminal.");
    assert_eq!(Claude::new(&home, "bakery").ask_to_run("ls").behavior(), "allow");
    assert_eq!(auto.finish(), (true, "allowed [bakery] Bash: ls\n".into()));
}

#[test]
fn a_session_limits_what_is_answered() {
    let home = Home::new();
    let _daemon = home.start();
    let mut auto = Auto::start(&home, &["allow", "--session", "bak", "--app", "rokid"]);
    let (ours, other) = (Claude::new(&home, "bakery"), Claude::new(&home, "other"));
    assert_eq!(ours.ask_to_run("first").behavior(), "allow");
    let foreign = other.ask_to_run("rm -rf build");
    assert!(auto.note().contains("[other]"));
    other.event("SessionEnd");
    assert_eq!(foreign.behavior(), "pass");
    assert_eq!(ours.ask_to_run("second").behavior(), "allow");
    ours.event("SessionEnd");
    assert_eq!(auto.finish(), (true, "allowed [bakery] Bash: first\nallowed [bakery] Bash: second\n".into()));
}

#[test]
fn on_protocol_2_another_sessions_prompt_holds_nothing_up() {
    let home = Home::new();
    let _daemon = home.start();
    let mut auto = Auto::start(&home, &["allow", "--session", "bak", "--once"]);
    let (ours, other) = (Claude::new(&home, "bakery"), Claude::new(&home, "other"));
    let foreign = other.ask_to_run("rm -rf build");
    home.wait_for_prompts(1);
    assert_eq!(ours.ask_for("ExitPlanMode", json!({"plan": "Bake"})).behavior(), "allow");
    assert_eq!(auto.finish(), (true, "approved [bakery] Plan: Bake\n".into()));
    other.event("SessionEnd");
    assert_eq!(foreign.behavior(), "pass");
}

#[test]
fn auto_never_answers_a_question() {
    let rows = APPS.into_iter().flat_map(|app| [(app, "allow", 1), (app, "deny", 1), (app, "deny", 300)]);
    each(rows, |(app, answer, words)| {
        let home = Home::new();
        let _daemon = home.start();
        let mut auto = Auto::start(&home, &[answer, "--once", "--app", app]);
        let claude = Claude::new(&home, "bakery");
        let mut request = payload("PermissionRequest.ask_user_question");
        request["tool_input"]["questions"][0]["question"] = "Why? ".repeat(words).into();
        let mut question = claude.ask(request);
        assert!(auto.note().contains("asks a question"));
        std::thread::sleep(2 * crate::common::READING_TIME);
        assert!(question.is_waiting());
        drop(question);
        assert_eq!(claude.ask_to_run("ls").behavior(), answer);
        assert!(auto.finish().1.ends_with("[bakery] Bash: ls\n"));
    });
}

#[test]
fn what_it_cannot_do_safely_is_refused() {
    let home = Home::new();
    let _daemon = home.start();
    let sessions = ["bakery", "bank"].map(|name| Claude::new(&home, name));
    sessions.iter().for_each(|claude| claude.event("SessionStart"));
    eventually("both sessions", || home.json(&["status"])["sessions"].get(1).cloned());
    for (args, fix) in [
        (&["try"][..], "needs a terminal"),
        (&["try", "--auto", "allow"], "--once"),
        (&["try", "--auto", "allow", "--session", ""], "--session"),
        (&["try", "--auto", "allow", "--session", "ba"], "several sessions"),
    ] {
        let output = home.clv(args).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(fix), "{output:?}");
    }
}

#[test]
fn single_keys_deny_and_always_allow() {
    let home = Home::new();
    let _daemon = home.start();
    let mut screen = Screen::run(home.clv(&["try", "--app", "rokid"]));
    screen.wait_for("connected");
    let claude = Claude::new(&home, "bakery");

    let hook = claude.ask_to_run("printf '\u{1b}]0;owned\u{7}'");
    screen.wait_for("<U+001B>");
    screen.press_until("a", "has no \"always\"");
    screen.press("n");
    assert_eq!(hook.behavior(), "deny");
    assert!(!screen.printed().contains("\u{1b}]0"));

    // The rule is too long for the prompt's card, so it follows on one of its own.
    let mut request = payload("PermissionRequest.bash_prefix_rule");
    request["permission_suggestions"][0]["rules"][0]["ruleContent"] =
        "git commit --no-verify --allow-empty --amend --signoff *".into();
    let hook = claude.ask(request);
    screen.press_until("a", "confirm");
    screen.press_until("y", "└ always allowed");
    assert_eq!(hook.decision().unwrap()["updatedPermissions"][0]["type"], "addRules");

    screen.press("q");
    assert!(screen.finish().success());
    assert!(screen.printed().contains("always allowed [bakery] Bash: git commit -m wip"));
}

#[test]
fn the_terminal_is_given_back_on_every_exit() {
    for exit in ["q", "\u{3}", "signal", "daemon"] {
        let home = Home::new();
        let daemon = home.start();
        let mut screen = Screen::run(home.clv(&["try"]));
        screen.wait_for("connected");
        assert!(screen.is_raw());
        match exit {
            "signal" => kill_process(Pid::from_child(&screen.process), Signal::TERM).unwrap(),
            "daemon" => daemon.signal(Signal::KILL),
            key => screen.press(key),
        }
        assert_eq!(screen.finish().success(), exit != "daemon");
        assert!(!screen.is_raw() && screen.printed().contains("\u{1b}[?25h\u{1b}[?1049l"), "{exit:?}");
    }
}
