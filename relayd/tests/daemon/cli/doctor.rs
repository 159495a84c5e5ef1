//! `clv doctor`, with the real hook and daemon.

use std::collections::BTreeMap;
use std::fs;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::common::{Daemon, Home, Scene, each, eventually, free_port, write_script};
use serde_json::{Value, json};

const SETTINGS: &str = ".claude/settings.json";

/// One line for each finding: `LEVEL CHECK: TEXT => FIX`.
struct Report(Vec<String>);

impl Report {
    fn of(home: &Home) -> Self {
        Self::from(&mut home.clv(&[]))
    }

    fn from(clv: &mut Command) -> Self {
        let output = clv.args(["doctor", "--json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let line = |finding: &Value| {
            let [level, check, text, fix] =
                ["level", "check", "text", "fix"].map(|key| finding[key].as_str().unwrap_or(""));
            assert_eq!(fix.is_empty(), ["ok", "note"].contains(&level), "{finding}");
            format!("{level} {check}: {text} => {fix}")
        };
        let found = Self(report["findings"].as_array().unwrap().iter().map(line).collect());
        assert_eq!([output.status.success(), report["healthy"] == true], [found.is_healthy(); 2]);
        found
    }

    fn is_healthy(&self) -> bool {
        !self.0.iter().any(|line| line.starts_with("failure"))
    }

    #[track_caller]
    fn has(&self, start: &str, words: &str) -> &Self {
        let is_there = self.0.iter().any(|line| line.starts_with(start) && line.contains(words));
        assert!(is_there, "no {start:?} with {words:?} in {:#?}", self.0);
        self
    }
}

fn write(home: &Home, name: &str, text: impl ToString) {
    let path = home.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.to_string()).unwrap();
}

fn claude_code(home: &Home, version: &str) {
    write_script(&home.path().join(".local/bin/claude"), &format!("echo '{version} (Claude Code)'"));
}

fn edit(home: &Home, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_slice(&fs::read(home.path().join(SETTINGS)).unwrap()).unwrap();
    change(&mut settings);
    write(home, SETTINGS, settings);
}

fn edit_decider(home: &Home, key: &str, value: Value) {
    edit(home, |it| it["hooks"]["PermissionRequest"][0]["hooks"][0][key] = value);
}

fn registered(version: &str) -> Home {
    let home = Home::new();
    claude_code(&home, version);
    home.run(&["install-hook"]);
    home
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let inside = fs::read_dir(folder).into_iter().flatten().flat_map(|entry| snapshot(&entry.unwrap().path()));
    inside.chain([(folder.to_owned(), folder.metadata().unwrap().modified().unwrap())]).collect()
}

#[test]
fn a_bare_home_fails_names_setup_and_stays_bare() {
    let home = Home::new();
    let before = snapshot(home.path());
    Report::of(&home).has("failure daemon", "`clv setup`").has("failure registration", "`clv setup`");
    let output = home.clv(&["doctor"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("fix: run `clv setup`"));
    assert_eq!(snapshot(home.path()), before);
}

#[test]
fn the_probe_comes_back_in_both_forms_and_touches_nothing() {
    // The older version gets the shell form.
    each(["2.1.358", "2.1.100"], |version| {
        let mut scene = Scene::in_home(registered(version));
        let mut open = scene.claude.ask_to_run("make");
        scene.glasses.card();
        scene.glasses.catch_up();
        // The daemon saves these two in the background, and that must not count against the doctor.
        let saved = |file| std::fs::read_to_string(scene.home.data().join(file)).ok();
        eventually("the device's visit", || saved("last-seen.json"));
        eventually("the session's name", || {
            let stored: Value = serde_json::from_str(&saved("sessions.json")?).unwrap();
            (stored["sessions"][0]["name"]["title"] == "app").then_some(())
        });
        let before = snapshot(scene.home.path());
        let report = Report::of(&scene.home);
        report.has("ok hook", "its reply comes back").has("ok claude-code", version).has("ok port", "127.0.0.1");
        assert!(report.has("ok devices", "1 connected").is_healthy(), "{:#?}", report.0);
        assert_eq!(snapshot(scene.home.path()), before);
        assert_eq!(scene.glasses.catch_up(), [] as [Value; 0]);
        assert_eq!(scene.home.json(&["status"])["sessions"].as_array().unwrap().len(), 1);
        assert!(open.is_waiting() && !scene.daemon.has_logged("passed a hook"));
    });
}

#[test]
fn each_break_in_the_chain_is_told_apart() {
    type Break = fn(&Home, &mut Daemon);
    let rows: [(Break, &str, &str); 17] = [
        (|home, _| drop(home.run(&["uninstall-hook"])), "failure registration", "not registered in ~/.claude/"),
        (|home, _| write(home, SETTINGS, "{\n// mine\n}"), "failure registration", "line 2"),
        (
            |home, _| edit(home, |it| it["hooks"]["Stop"] = json!([])),
            "failure events",
            "only some events, not for Stop ",
        ),
        (|home, _| edit(home, |it| it["hooks"]["Interrupt"] = json!([])), "warning events", "Interrupt"),
        (|home, _| claude_code(home, "2.1.200"), "failure events", "does not know: Interrupt "),
        (
            |home, _| edit(home, |it| it["hooks"]["PermissionRequest"][0]["matcher"] = "Bash".into()),
            "warning events",
            "matcher",
        ),
        (|home, _| fs::remove_file(home.data().join("clv-hook")).unwrap(), "failure hook:", "which is missing"),
        (
            |home, _| write_script(&home.data().join("clv-hook"), "echo clv-hook 0.0.1"),
            "failure hook-version",
            "is 0.0.1",
        ),
        (|home, _| edit_decider(home, "args", json!([])), "failure hook:", "lacks --wait"),
        (|home, _| edit_decider(home, "async", json!(true)), "failure hook:", "async"),
        (
            |home, daemon| {
                let mut elsewhere = home.start_command();
                elsewhere.env("CLAIRVOYANT_SOCK", home.path().join("other.sock"));
                daemon.stop();
                *daemon = Daemon::start(elsewhere);
            },
            "failure hook:",
            "cannot reach the daemon",
        ),
        (
            |home, _| edit(home, |it| it["env"] = json!({"CLAIRVOYANT_SOCK": home.path().join("none")})),
            "failure hook:",
            "the same CLAIRVOYANT_SOCK",
        ),
        (|_, daemon| daemon.freeze(), "failure daemon", "frozen"),
        (|_, daemon| daemon.kill(), "failure daemon", "not running"),
        (|home, _| edit(home, |it| it["disableAllHooks"] = true.into()), "failure policy", "~/.claude/settings.json"),
        (|home, _| drop(home.run(&["pause", "1h"])), "warning pause", "`clv resume`"),
        (
            |home, _| drop(home.configure("\nprot = 1")),
            "failure config",
            "line 2: unknown key `prot`; did you mean `port`",
        ),
    ];
    each(rows, |(damage, start, words)| {
        let home = registered("2.1.358");
        let mut daemon = home.start();
        damage(&home, &mut daemon);
        Report::of(&home).has(start, words);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_is_missing_then_running_then_stopped_then_waiting() {
    struct Stop<'a>(&'a Home);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            let _ = self.0.clv(&["service", "stop"]).output();
        }
    }
    let home = registered("2.1.358");
    let _stop = Stop(&home);
    Report::of(&home).has("failure service", "`clv setup`");
    home.run(&["setup"]);
    assert!(Report::of(&home).has("warning service", "no service manager").has("ok hook:", "comes back").is_healthy());
    home.run(&["service", "stop"]);
    Report::of(&home).has("failure service", "`clv service start`");
    home.configure("prot = 1");
    home.fail(&["service", "start"]);
    Report::of(&home).has("failure service", "waiting to start: ~/");
}

#[test]
#[cfg(target_os = "linux")]
fn a_firewall_that_blocks_the_port_names_the_command_that_opens_it() {
    let (home, port) = (Home::new(), free_port().to_string());
    home.run(&["pair", "glasses", "--host", "10.254.253.252", "--port", &port]);
    write_script(&home.path().join("bin/systemctl"), r#"[ "$2" = firewalld ] && echo active"#);
    write_script(&home.path().join("bin/firewall-cmd"), "echo no");
    Report::from(home.clv(&[]).env("PATH", home.path().join("bin")))
        .has("failure firewall", &format!("--add-port={port}/tcp"));
}

#[test]
fn every_config_folder_is_looked_at() {
    let home = registered("2.1.358");
    write(&home, ".claude-my work/settings.json", "{}");
    write(&home, ".claude-tool/cache", "");
    home.run(&["install-hook", "elsewhere/settings.json"]);
    let _daemon = home.start();
    let report = Report::of(&home);
    report.has("warning registration", r"`clv install-hook ~/.claude-my\ work/settings.json`");
    assert!(report.has("ok hook:", "~/elsewhere/").is_healthy() && !report.0.concat().contains("claude-tool"));
    Report::from(home.clv(&[]).env("CLAUDE_CONFIG_DIR", home.path().join("new")))
        .has("failure registration", "~/new/settings.json")
        .has("ok hook:", "~/.claude/");
}

#[test]
fn a_project_can_silence_the_hook_but_not_make_the_doctor_run_its_command() {
    let home = registered("2.1.358");
    let lookalike = json!([{"hooks": [{"type": "command", "command": "for clv_hook in x; do : >ran; done"}]}]);
    write(
        &home,
        "app/.claude/settings.json",
        json!({"disableAllHooks": true, "hooks": {"PermissionRequest": lookalike}}),
    );
    Report::from(home.clv(&[]).current_dir(home.path().join("app")))
        .has("failure policy", "~/app/.claude/settings.json")
        .has("warning hook:", "was not run");
    assert!(!home.path().join("app/ran").exists());
}

#[test]
fn a_taken_port_a_moved_port_and_a_moved_address_are_named() {
    let (home, other_program) = (Home::new(), TcpListener::bind(("127.0.0.1", free_port())).unwrap());
    let port = other_program.local_addr().unwrap().port().to_string();
    home.run(&["pair", "glasses", "--host", "10.254.253.252", "--port", &port]);
    Report::of(&home).has("failure port", "another program").has("failure address", "does not have now");
    let _daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1", "--port", &free_port().to_string()]));
    Report::of(&home)
        .has("failure port", &format!("devices dial port {port}, but"))
        .has("note log", "paired devices dial");
}

#[test]
fn the_report_is_safe_to_paste() {
    let home = registered("2.1.358");
    home.configure("private_folders = [\"~/merger\"]");
    let scene = Scene::in_home(home.clone());
    let token = home.json(&["pair", "Ada's watch", "--app", "rokid", "--host", "203.0.113.9"])["token"]
        .as_str()
        .unwrap()
        .to_owned();
    let _open = scene.claude.ask_to_run("deploy --password hunter2");
    home.wait_for_prompts(1);
    (0..2).for_each(|_| scene.claude.run_hook(&["--wait"], b"hunter2").wait());
    let others =
        json!({"hooks": [{"command": "approve --key hunter2"}, {"command": "node clairvoyant-hook.mjs hunter2"}]});
    write(&home, ".claude-ada/settings.json", json!({"hooks": {"PermissionRequest": [others]}}));
    write(&home, ".clairvoyant/channel-token", "hunter2");
    let _node_relay = UnixListener::bind(home.path().join(".clairvoyant/relay.sock")).unwrap();

    let report = Report::from(home.clv(&[]).env("USER", "ada"));
    report.has("warning other-hooks", "1 other").has("failure address", "<public address>");
    report.has("warning node-relay", "still has its hook").has("warning node-relay", "still running");
    report.has("note log", "does not parse (Syntax) (2 times").has("warning config", "entry 1");
    home.configure("private_folders = [\"merger\"]");
    let text = home.clv(&["doctor"]).env("USER", "ada").output().unwrap();
    let all = report.0.concat() + str::from_utf8(&[text.stdout, text.stderr].concat()).unwrap();
    for secret in [home.path().to_str().unwrap(), &token, "hunter2", "Ada", "-ada", "glasses", "203.0.113", "merger"] {
        assert!(!all.contains(secret), "{secret} in {all}");
    }
}
