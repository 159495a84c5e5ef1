//! scripts/install and scripts/demo, in a scratch HOME with ready-built programs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use crate::common::{Device, Home, Pairing, Screen, Site, eventually, free_port, write_script};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

fn script(home: &Home, name: &str) -> Command {
    let mut command = Command::new(format!("{}/../scripts/{name}", env!("CARGO_MANIFEST_DIR")));
    // A Mac's own launchd must not hear of a scratch HOME.
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/daemon/service/stand-ins/ssh-only-mac:/usr/bin:/bin");
    command.env_clear().env("HOME", home.path()).env("TMPDIR", home.path()).env("PATH", path);
    command.env("CLV_BIN_DIR", Home::program("clv").parent().unwrap()).current_dir(home.path()).stdin(Stdio::null());
    command
}

fn demo(home: &Home, option: &str) -> Command {
    let mut command = script(home, "demo");
    command.arg(option);
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A HOME whose detached daemon ends with the test.
struct Installation {
    home: Home,
    port: u16,
}

impl Installation {
    fn new() -> Self {
        Self { home: Home::new(), port: free_port() }
    }

    fn install(&self) -> Command {
        let mut command = script(&self.home, "install");
        command.env("CLV_HOST", "127.0.0.1").env("CLV_PORT", self.port.to_string());
        command
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        let _ = self.home.clv(&["service", "stop"]).env("PATH", "/nowhere").output();
    }
}

#[test]
fn install_prints_no_token_into_a_log_and_a_second_run_upgrades_the_daemon_as_it_was() {
    let installation = Installation::new();
    let home = &installation.home;
    let printed = succeed(&mut installation.install());
    assert!(printed.contains("`clv pair`") && printed.contains("not on your PATH"), "{printed}");
    assert!(!printed.contains('█') && !printed.contains("token="), "{printed}");
    assert!(printed.contains("add `clv service start` to"), "{printed}");
    for program in ["clv", "clv-hook"] {
        assert!(
            succeed(Command::new(home.path().join(".local/bin").join(program)).arg("--version")).starts_with(program)
        );
    }
    let before = home.json(&["status"]);
    assert_eq!(before["hook"]["installed"], true);
    assert_eq!(before["devices"], json!([]));
    let pairing = home.pair("phone", "web");
    let before = home.json(&["status"]);
    Device::client(&pairing);

    assert!(!installation.install().env("CLV_HOST", "no host").output().unwrap().status.success());
    assert_eq!(home.json(&["status"])["daemon"]["pid"], before["daemon"]["pid"]);

    assert!(!succeed(&mut script(home, "install")).contains("token="));
    let log = || fs::read_to_string(home.path().join(".clairvoyant/daemon.log")).unwrap();
    eventually("the new daemon", || (log().matches("is ready").count() == 2).then_some(()));
    let after = home.json(&["status"]);
    assert_eq!(after["daemon"]["listening"], before["daemon"]["listening"]);
    Device::client(&pairing);
}

#[test]
fn install_in_a_terminal_shows_the_code() {
    let installation = Installation::new();
    let mut screen = Screen::run(installation.install());
    screen.wait_for("[y/N]");
    screen.press("n\n");
    screen.wait_for("[Y/n]");
    screen.press("y\n");
    screen.wait_for("Scan this");
    assert_eq!(installation.home.json(&["status"])["devices"][0]["name"], "phone");
}

#[test]
fn install_by_an_agent_leaves_pairing_to_the_user() {
    let installation = Installation::new();
    let printed = succeed(installation.install().env("CLAUDECODE", "1"));
    assert!(printed.contains("run: clv pair\n") && !printed.contains("token="), "{printed}");
    let status = installation.home.json(&["status"]);
    assert_eq!((&status["hook"]["installed"], &status["devices"]), (&json!(true), &json!([])));
}

#[test]
fn install_shows_why_the_daemon_did_not_start() {
    let installation = Installation::new();
    let _other_program = TcpListener::bind(("127.0.0.1", installation.port)).unwrap();
    installation.home.run(&["pair", "glasses", "--port", &installation.port.to_string()]);
    let output = installation.install().output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("cannot listen"),
        "{output:?}"
    );
}

#[test]
fn the_demo_answers_itself_without_a_terminal_and_leaves_nothing() {
    let home = Home::new();
    let mut demo = script(&home, "demo");
    demo.env("CLAUDECODE", "1").env("XDG_DATA_HOME", home.path()).env("CLAUDE_CONFIG_DIR", home.path());
    let printed = succeed(&mut demo);
    for line in [
        "run the tests: allowed",
        "its plan: allowed",
        "13: left to the terminal",
        "main: denied",
        "denied [bakery] Bash: git push --force",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn the_demo_is_answered_by_hand_on_a_terminal_and_may_be_left_early() {
    let home = Home::new();
    let mut screen = Screen::run(demo(&home, "--terminal"));
    screen.wait_for("It should be in the price list.");
    screen.wait_for("Every order of a dozen");
    std::thread::sleep(crate::common::READING_TIME);
    screen.press("2\r");
    screen.wait_for("Once approved");
    screen.press("q");
    assert!(screen.finish().success());
    assert!(
        screen.printed().contains("answered [bakery] Question: Who gets the 13th roll? Members") && !screen.is_raw()
    );
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

/// Stopped in good order, so that its daemon ends too.
struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

/// The pairing in a link such as `http://127.0.0.1:PORT/#token=TOKEN`.
fn pairing_in(text: &str) -> Pairing {
    let (port, token) = text.trim().split_once("http://127.0.0.1:").unwrap().1.split_once("/#token=").unwrap();
    Pairing { token: token.into(), port: port.parse().unwrap() }
}

#[test]
fn the_served_demo_has_output_and_changes_and_can_be_stopped() {
    let home = Home::new();
    let mut served = Served(demo(&home, "--serve").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(served.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let web = pairing_in(&lines.find(|line| line.starts_with("Web app")).unwrap());
    let mut client = Device::client(&web);
    let failed = client.until(|it| it["outcome"] == "failed");
    let mut ask = |kind: &str| {
        client.send(json!({"type": kind, "id": kind, "session": failed["session"], "call": failed["id"]}));
        client.expect("reply")
    };
    assert_eq!(ask("get_call")["exitStatus"], 101);
    assert_eq!(ask("get_changes")["source"], "git");
    assert_eq!(ask("stop_turn")["ok"], true);
    client.until(|it| it["stop"] == "stopped");
}

#[test]
fn the_served_demo_has_five_sessions_and_each_kind_of_card_and_keeps_going() {
    let home = Home::new();
    let mut served = Served(demo(&home, "--serve").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(served.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut after = |label: &str| lines.find_map(|line| Some(line.strip_prefix(label)?.trim().to_owned())).unwrap();
    let web = pairing_in(&after("Web app"));
    assert_eq!(after("Client"), format!("ws://127.0.0.1:{}/ws", web.port));
    let mut client = Device::client(&Pairing { token: after("Token"), port: web.port });
    Site::plain(web.port).events(&web.token).expect("ready");

    let cards: Vec<_> = (0..4).map(|_| client.card()).collect();
    let of_kind = |kind: &str| cards.iter().find(|card| card["kind"] == kind).expect(kind);
    let [command, ..] = ["command", "edit", "question", "plan"].map(of_kind);
    let lists_five = |message: &Value| message["sessions"].as_array().is_some_and(|all| all.len() == 5);
    if !client.received.iter().any(lists_five) {
        client.until(lists_five);
    }
    client.press(command, "allow");
    assert!(after("[ferry]").ends_with(": allowed"));
    assert_eq!(client.card()["description"], command["description"]);

    drop(served);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn on_a_terminal_the_demo_opens_the_web_app() {
    let (home, desktop) = (Home::new(), Home::new());
    let opened = desktop.path().join("opened");
    for opener in ["open", "xdg-open"].map(|name| desktop.path().join(name)) {
        write_script(&opener, &format!(r#"echo "$1" >{}"#, opened.display()));
    }
    let mut command = script(&home, "demo");
    command.env("PATH", format!("{}:/usr/bin:/bin", desktop.path().display()));
    let mut screen = Screen::run(command);
    let link = eventually("the browser", || fs::read_to_string(&opened).ok().filter(|link| link.ends_with('\n')));
    let web = pairing_in(&link);
    assert_eq!(Site::plain(web.port).request("GET /", &[], "").status, 200);
    Site::plain(web.port).events(&web.token).expect("ready");
    screen.press("\n");
    assert!(screen.finish().success());
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}
