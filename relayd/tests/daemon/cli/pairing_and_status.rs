//! pair, devices, revoke, status, away and here, through the real executable.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use crate::common::{Claude, Daemon, Device, Home, Screen, eventually, free_port};
use clap::CommandFactory;
use rustix::process::Signal;
use serde_json::{Value, json};

/// The error of a command that must fail.
#[track_caller]
fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

fn names(home: &Home) -> Vec<String> {
    home.json(&["devices"]).as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
}

fn link(printed: &str) -> &str {
    printed.lines().find(|line| line.contains("token=")).unwrap().trim()
}

/// Paints the characters as a terminal with that theme would, and reads the picture as a camera would.
fn scan(printed: &str, theme_is_dark: bool) -> Option<String> {
    const BORDER: usize = 4;
    const SCALE: usize = 4;
    let mut is_light: Vec<Vec<bool>> = Vec::new();
    for line in printed.lines().filter(|line| line.contains(['█', '▀', '▄']) || line.contains("[48;5;")) {
        let colour =
            |code| [(16, false), (231, true)].into_iter().find(|it| line.contains(&format!("[{code};5;{}m", it.0)));
        let (ink, paper) = (colour(38).map_or(theme_is_dark, |it| it.1), colour(48).map_or(!theme_is_dark, |it| it.1));
        let cells = anstream::adapter::strip_str(line).to_string();
        for inked in ["█▀", "█▄"] {
            is_light.push(cells.chars().map(|cell| if inked.contains(cell) { ink } else { paper }).collect());
        }
    }
    let side = (is_light.len() + 2 * BORDER) * SCALE;
    let module = |pixel: usize| (pixel / SCALE).checked_sub(BORDER);
    let mut picture = rqrr::PreparedImage::prepare_from_bitmap(side, side, |x, y| {
        let drawn = module(x).zip(module(y)).and_then(|(x, y)| is_light.get(y)?.get(x).copied());
        !drawn.unwrap_or(!theme_is_dark)
    });
    Some(picture.detect_grids().first()?.decode().ok()?.1)
}

#[test]
fn the_code_scans_on_light_and_dark_terminals() {
    let home = Home::new();
    let pair = ["pair", "phone", "--replace", "--host", "192.168.1.20", "--port", "4317"];
    for extra in [&[][..], &["--invert"]] {
        let mut screen = Screen::run(home.clv(&[&pair[..], extra].concat()));
        assert!(screen.finish().success());
        let printed = screen.printed();
        for theme_is_dark in [true, false] {
            assert_eq!(
                scan(&printed, theme_is_dark).as_deref(),
                Some(link(&printed)),
                "dark {theme_is_dark}:\n{printed}"
            );
        }
    }

    let plain = home.run(&pair);
    assert!(!plain.contains('\u{1b}'));
    assert_eq!((scan(&plain, true).as_deref(), scan(&plain, false)), (Some(link(&plain)), None));
    assert_has(&plain, &["--invert", "SSH key", "https://192.168.1.20:4317/#token=", "will warn once", "fingerprint"]);
    let rokid = home.run(&[&pair[..], &["--app", "rokid"]].concat());
    assert_eq!(scan(&rokid, true).as_deref(), Some(link(&rokid)));
    assert_has(&rokid, &["SSH key", "plain text", "\"don't allow\"", "/clairvoyant/releases"]);
    let inverted = home.run(&[&pair[..], &["--invert"]].concat());
    assert_eq!(scan(&inverted, false).as_deref(), Some(link(&inverted)));
}

#[test]
fn a_device_paired_while_the_daemon_is_down_connects_later() {
    let home = Home::new();
    let port = free_port();
    let output = home
        .clv(&["pair", "glasses", "--app", "rokid", "--json"])
        .env("CLV_HOST", "127.0.0.1")
        .env("CLV_PORT", port.to_string())
        .output();
    let output = output.unwrap();
    let paired: Value = serde_json::from_slice(&output.stdout).unwrap();
    let token = paired["token"].as_str().unwrap().to_owned();
    let url = format!("clairvoyant://pair?host=127.0.0.1&port={port}&token={token}");
    assert_eq!(paired, json!({"name": "glasses", "token": token, "url": url}));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["only this machine can reach", "`clv setup`"]);
    assert!(!fs::read_to_string(home.data().join("devices.json")).unwrap().contains(&token));

    let _daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1"]));
    Device::glasses(&crate::common::Pairing { token, port });
}

#[test]
fn the_port_stays_while_another_device_holds_it() {
    let home = Home::new();
    home.run(&["pair", "a", "--port", "5001"]);
    assert_has(&home.run(&["pair", "a", "--replace", "--port", "5002"]), &[":5002/#token="]);
    assert_has(&home.run(&["pair", "b", "--host", "fd00::1"]), &["https://[fd00::1]:5002/#token="]);
    assert_has(&failure(&mut home.clv(&["pair", "c", "--port", "5003"])), &["use --port 5002"]);
    assert_eq!(names(&home), ["a", "b"]);
}

#[test]
fn a_running_daemon_decides_the_address() {
    let home = Home::new();
    let _daemon = home.start();
    let port = &home.json(&["status"])["daemon"]["port"];
    let output = home.clv(&["pair", "a"]).env("CLV_HOST", "10.0.0.9").env("CLV_PORT", "5001").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &[&format!("https://127.0.0.1:{port}/")]);
    assert_has(&failure(&mut home.clv(&["pair", "b", "--port", "1"])), &[&format!("the daemon uses port {port}")]);
}

#[test]
fn bad_input_names_the_fix_and_pairs_nothing() {
    let home = Home::new();
    assert_has(&failure(&mut home.clv(&["pair", "a\u{1b}[2J"])), &["no device name"]);
    assert_has(&failure(&mut home.clv(&["pair", "a", "--host", "desk:80"])), &["--port 80"]);
    assert_has(&failure(home.clv(&["pair", "a"]).env("CLV_HOST", "a&token=b")), &["CLV_HOST", "such as"]);
    assert_has(&failure(home.clv(&["pair", "a"]).env("CLV_PORT", "70000")), &["CLV_PORT", "65535"]);
    assert_has(&failure(&mut home.clv(&["revoke", "a"])), &["`clv devices`"]);
    assert!(names(&home).is_empty());
}

const AGENTS: [(&str, &str); 5] = [
    ("CLAUDECODE", "Claude Code"),
    ("CODEX_THREAD_ID", "Codex"),
    ("OPENCODE", "OpenCode"),
    ("COPILOT_CLI", "Copilot CLI"),
    ("GEMINI_CLI", "Gemini CLI"),
];

/// With a pause in force, and a host in the config.
const GRANTING: [&str; 21] = [
    "stop",
    "pair agent --json",
    "pair glasses --replace",
    "try --auto allow --once",
    "dashboard --no-open",
    "send continue",
    "resume",
    "pause 1s",
    "remote add build",
    "remote adopt forward.sock",
    "push add http://127.0.0.1:1/topic",
    "voice setup --listen-url http://127.0.0.1:1/v1",
    "proxy 127.0.0.1:1 --host 127.0.0.1 --port 0",
    "setup --funnel",
    "setup --tailscale",
    "setup --advertise-url https://clv.example",
    "setup --host 192.0.2.1",
    "start --funnel",
    "start --tailscale",
    "start --advertise-url https://clv.example",
    "start --host 192.0.2.1",
];

/// These only read, take access away, or serve the devices that the user has paired.
const NOT_GRANTING: [&str; 13] = [
    "notify",
    "mcp",
    "status",
    "doctor",
    "devices",
    "revoke",
    "away",
    "here",
    "history",
    "service",
    "uninstall",
    "install-hook",
    "uninstall-hook",
];

#[test]
fn no_agent_grants_or_widens_access() {
    let home = Home::new();
    let config = home.configure("host = \"127.0.0.1\"");
    let _daemon = home.start();
    home.pair("glasses", "rokid");
    home.run(&["pause"]);
    let files =
        || [&config, &home.data().join("devices.json"), &home.data().join("pause.json")].map(fs::read_to_string);
    let before = files().map(Result::unwrap);
    for (variable, agent) in AGENTS {
        for command in GRANTING {
            // With no programs in reach, a guard that fails cannot touch a service manager or Tailscale.
            let error =
                failure(home.clv(&Vec::from_iter(command.split(' '))).env(variable, "1").env("PATH", home.path()));
            assert_has(&error, &[&format!("so {agent} may not run it (found {variable})"), "another terminal"]);
        }
    }
    assert_eq!(files().map(Result::unwrap), before);
    let nested = failure(home.clv(&["resume"]).env("CLAUDECODE", "1").env("CODEX_THREAD_ID", "1"));
    assert_has(&nested, &["Claude Code or Codex"]);
}

#[test]
fn any_agent_may_take_access_away_and_its_messages_are_signed() {
    for (variable, _) in AGENTS {
        let home = Home::new();
        home.run(&["pair", "glasses", "--app", "rokid", "--host", "127.0.0.1"]);
        let as_agent = |command: &str| {
            let output = home.clv(&Vec::from_iter(command.split(' '))).env(variable, "1").output().unwrap();
            assert!(output.status.success(), "{command}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        assert_has(&as_agent("notify --json Done"), &[" says: Done"]);
        for command in ["pause 1h", "pause 2h", "pause", "revoke glasses"] {
            as_agent(command);
        }
        assert_has(&as_agent("setup --dry-run --yes"), &["an agent must not hold a device's token"]);
    }
}

#[test]
fn every_command_is_known_to_grant_access_or_not() {
    for command in commands() {
        let is_granting = GRANTING.iter().any(|line| line.split(' ').next() == Some(&command));
        assert!(is_granting != NOT_GRANTING.contains(&&*command), "is `clv {command}` behind the guard?");
    }
}

#[test]
fn a_pairing_that_the_daemon_cannot_serve_is_undone() {
    let home = Home::new();
    let other_program = TcpListener::bind(("127.0.0.1", free_port())).unwrap();
    let port = other_program.local_addr().unwrap().port().to_string();
    let _daemon = Daemon::start(home.clv(&["start", "--host", "127.0.0.1", "--port", &port]));
    assert_has(&failure(&mut home.clv(&["pair", "glasses"])), &["was not paired", "cannot listen"]);
    assert!(names(&home).is_empty());

    drop(other_program);
    Device::glasses(&home.pair("glasses", "rokid"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_replacement_keeps_the_old_token() {
    let home = Home::new();
    let _daemon = home.start();
    let old = home.pair("glasses", "rokid");
    let mut connected = Device::glasses(&old);
    let error = failure(&mut home.clv(&["pair", "glasses", "--replace", "--host", "127.0.0.2"]));
    assert_has(&error, &["was not paired", "clv setup --host 127.0.0.2"]);
    // Told `bad_token` even for a moment, it would have dropped that token.
    assert!(connected.catch_up().iter().all(|message| message["type"] != "error"));
    Device::glasses(&old);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_with_another_data_folder_is_noticed() {
    let home = Home::new();
    let _daemon = home.start();
    let elsewhere = home.path().join("elsewhere");
    for args in [&["pair", "glasses"][..], &["devices"]] {
        assert_has(&failure(home.clv(args).env("XDG_DATA_HOME", &elsewhere)), &["same XDG_DATA_HOME"]);
    }
    assert!(!elsewhere.exists());
}

#[test]
fn replacing_and_revoking_cut_the_old_token_off() {
    let home = Home::new();
    let _daemon = home.start();
    let mut bystander = Device::glasses(&home.pair("other", "rokid"));
    let mut old = Device::glasses(&home.pair("glasses", "rokid"));
    assert_has(&failure(&mut home.clv(&["pair", "Glasses"])), &["--replace"]);

    let token = home.json(&["pair", "glasses", "--app", "rokid", "--replace"])["token"].as_str().unwrap().to_owned();
    assert_eq!(old.expect("error")["code"], "bad_token");
    let port = home.json(&["status"])["daemon"]["port"].as_u64().unwrap() as u16;
    let mut new = Device::glasses(&crate::common::Pairing { token, port });
    assert_has(&home.run(&["revoke", "GLASSES"]), &["Revoked glasses"]);
    assert_eq!(new.expect("error")["code"], "bad_token");
    assert_eq!(names(&home), ["other"]);

    let claude = Claude::new(&home, "bakery");
    let _hook = claude.ask_to_run("ls");
    bystander.card();
}

#[test]
fn a_revocation_that_is_not_confirmed_fails_loudly() {
    let home = Home::new();
    let daemon = home.start();
    home.pair("glasses", "rokid");
    daemon.signal(Signal::STOP);
    assert_has(&failure(&mut home.clv(&["revoke", "glasses"])), &["MAY STILL HAVE ACCESS", "restart the daemon"]);
    drop(daemon);
    assert!(names(&home).is_empty());
}

#[test]
fn devices_tells_connected_from_seen_and_never_seen() {
    let home = Home::new();
    let daemon = home.start();
    assert_has(&home.run(&["devices"]), &["`clv pair`"]);
    let pairing = home.pair("glasses", "rokid");
    assert_has(&home.run(&["devices"]), &["glasses", "rokid", "never connected"]);
    assert_eq!(home.json(&["devices"])[0]["last_seen"], Value::Null);

    let _glasses = Device::glasses(&pairing);
    eventually("the connection", || home.run(&["devices"]).contains("connected now").then_some(()));
    daemon.signal(Signal::TERM);
    eventually("the daemon's end", || home.run(&["devices"]).contains("last seen").then_some(()));
    let listed = &home.json(&["devices"])[0];
    assert_eq!(listed["connected"], false);
    jiff::civil::DateTime::strptime("%FT%TZ", listed["last_seen"].as_str().unwrap()).unwrap();
}

#[test]
fn status_shows_everything_and_only_as_text() {
    let home = Home::new();
    let daemon = home.start();
    home.run(&["install-hook"]);
    let mut glasses = Device::glasses(&home.pair("glasses", "rokid"));
    let mut claude = Claude::new(&home, "\u{1b}[2Jbakery");
    claude.id = "s1".into();
    let _hook = claude.ask_to_run("npm test\u{1b}[2J\r");
    glasses.card();

    let mut screen = Screen::run(home.clv(&["status"]));
    assert!(screen.finish().success());
    assert_has(&screen.printed(), &["running", "registered in", "connected now", "bakery", "Bash: npm test<U+001B>"]);
    assert!(!screen.printed().contains("\u{1b}[2J"));
    let report = home.json(&["status"]);
    assert_eq!(report["daemon"]["pid"], daemon.process.id());
    assert_eq!((&report["hook"]["installed"], &report["problems"]), (&json!(true), &json!([])));
    assert_eq!(report["prompts"][0]["session"], report["sessions"][0]["id"]);
}

#[test]
fn status_without_a_daemon_fails_and_still_reports() {
    let home = Home::new();
    home.run(&["pair", "glasses", "--port", "4317"]);
    fs::create_dir(home.path().join(".claude")).unwrap();
    fs::write(home.path().join(".claude/settings.json"), "{").unwrap();
    let output = home.clv(&["status", "--json"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["`clv setup`"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["daemon"], &report["devices"][0]["name"]), (&Value::Null, &json!("glasses")));
    assert_has(report["problems"][0].as_str().unwrap(), &["settings.json"]);
}

#[test]
fn away_and_here_reach_the_daemon() {
    let home = Home::new();
    assert_has(&failure(&mut home.clv(&["away"])), &["`clv setup`"]);
    let _daemon = home.start();
    for (command, away) in [("here", false), ("away", true)] {
        home.run(&[command]);
        assert_eq!(home.json(&["status"])["daemon"]["away"], away);
    }
}

fn commands() -> Vec<String> {
    clv::cli::Cli::command().get_subcommands().map(|command| command.get_name().to_owned()).collect()
}

#[test]
fn the_help_lists_every_command_once_under_a_task() {
    let home = Home::new();
    for help in [home.run(&["--help"]), home.run(&["-h"]), home.run(&["help"]), home.fail(&[])] {
        assert_has(&help, &["\n\nGet started:\n  setup ", "\n\nManage devices:\n  devices ", "\n\nOptions:\n  -h"]);
        assert!(!help.contains('\u{1b}'), "{help}");
        for command in commands() {
            assert_eq!(help.matches(&format!("\n  {command}  ")).count(), 1, "{command} in:\n{help}");
        }
    }
}

#[test]
fn every_command_has_an_example() {
    let home = Home::new();
    assert_has(&home.run(&["--help"]), &["Example"]);
    for command in commands() {
        assert_has(&home.run(&[&command, "--help"]), &["Example", &format!("  clv {command}")]);
    }
}
