//! The same things many times over leave nothing behind.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{Claude, Device, Hermes, Http, Site, bash_event, eventually, line};
use crate::rig::{Rig, allow, assert_falls_to, report, sized};

/// For each round at full size, less than the smallest allocation. The quick form is too short to fill what is bounded.
fn drift() -> usize {
    sized(500_000, 300_000)
}

/// `round` runs a fifth of `rounds` to fill what is bounded, and then all of them.
#[track_caller]
fn assert_flat(rig: &mut Rig, rounds: usize, mut round: impl FnMut(&mut Rig, usize)) {
    let warm = rounds / 5;
    (0..warm).for_each(|number| round(rig, number));
    rig.assert_works();
    let (memory, descriptors, watches) = (rig.private_memory(), rig.descriptors(), rig.watches());
    let started = Instant::now();
    (warm..warm + rounds).for_each(|number| round(rig, number));
    let took = started.elapsed();
    rig.assert_works();
    assert_falls_to("descriptors", descriptors, || rig.descriptors());
    assert_falls_to("watches", watches, || rig.watches());
    assert_falls_to("private memory", memory + drift(), || rig.private_memory());
    report(format!(
        "{rounds} rounds in {took:.0?}: {} kB private from {}, {} descriptors from {descriptors}, {} watches from {watches}",
        rig.private_memory() / 1000,
        memory / 1000,
        rig.descriptors(),
        rig.watches(),
    ));
    rig.assert_works();
}

/// As [`Claude::tell`], without the lag of its polling.
fn tell(claude: &Claude, payload: Value) {
    claude.run_hook(&[], &claude.own(payload)).wait();
}

#[test]
#[ignore = "endurance"]
fn prompts_leave_nothing_behind() {
    let mut rig = Rig::new();
    let mut glasses = Device::glasses(&rig.home.pair("glasses", "rokid"));
    let mut hermes = Hermes::version_1(&rig.home.pair("specs", "hermes"), json!({"buttons": true}));
    let round = |rig: &mut Rig, number| {
        let (call, command) = (format!("call{number}"), format!("make {number}"));
        tell(&rig.claude, bash_event("PreToolUse", None, &call, &command));
        let hook = rig.claude.ask_to_run(&command);
        if number % 4 == 0 {
            // Answered at the desk.
            rig.client.card();
            drop(hook);
            rig.client.expect("permission_cancel");
        } else {
            allow(&mut rig.client, hook, &command);
        }
        rig.claude.append_line(line::call(&call, "Bash", json!({"command": command})));
        // Any event may be missing.
        if number % 3 != 0 {
            tell(&rig.claude, bash_event("PostToolUse", None, &call, &command));
        }
        if number % 20 == 0 {
            rig.claude.turn(&format!("Question {number}"), &format!("Answer {number}"));
            glasses.catch_up();
            hermes.catch_up();
            (glasses.received, hermes.received) = Default::default();
        }
    };
    assert_flat(&mut rig, sized(200, 100_000), round);
}

#[test]
#[ignore = "endurance"]
fn reconnects_leave_nothing_behind() {
    let mut rig = Rig::new();
    let [glasses, phone, specs] = ["rokid", "web", "hermes"].map(|app| rig.home.pair(app, app));
    let (plain, tls) = (Site::plain(phone.port), rig.home.site(phone.port));
    rig.claude.write_messages(0..20);
    let round = |rig: &mut Rig, number| match number % 8 {
        0 => drop(Device::glasses(&glasses)),
        1 => drop(plain.events(&phone.token).expect("ready")),
        2 => drop(tls.events(&phone.token).expect("ready")),
        3 => drop(Hermes::version_1(&specs, json!({"ack": true}))),
        4 => drop(Http::get(&specs, "/pending?wait=0").json()),
        5 => assert_eq!(Device::dial(phone.port).hello("bad")["code"], "bad_token"),
        6 => drop(TcpStream::connect(("127.0.0.1", phone.port)).unwrap()),
        // With the last device gone, the files are let go, and then taken up again.
        _ => {
            rig.disconnect();
            rig.reconnect();
            rig.daemon.logged.clear();
        }
    };
    assert_flat(&mut rig, sized(400, 10_000), round);
}

#[test]
#[ignore = "endurance"]
fn sessions_that_come_and_go_leave_nothing_behind() {
    let round = |rig: &mut Rig, number| {
        let mut claude = Claude::new(&rig.home, "passing");
        // A folder for each, and so a watch.
        claude.id = format!("passing{number}");
        claude.set("CLAUDE_CONFIG_DIR", claude.project.join(&claude.id).to_str().unwrap());
        std::fs::create_dir_all(claude.project.join(&claude.id).join("sessions")).unwrap();
        claude.start("startup");
        claude.append_line(line::user("Hello"));
        let hook = claude.call(None, "call", "make");
        match number % 3 {
            0 => {
                allow(&mut rig.client, hook, "make");
                claude.event("SessionEnd");
            }
            // Killed, with its prompt open or after a /clear.
            1 => drop(rig.client.card()),
            _ => {
                rig.client.card();
                claude.switch("clear", &format!("cleared{number}"), "");
            }
        }
        drop(claude);
        rig.client.until_listed("id", &["app"]);
        rig.client.received.clear();
    };
    assert_flat(&mut Rig::new(), sized(350, 10_000), round);
}

#[test]
#[ignore = "endurance"]
fn no_thread_goes_on_waking_after_a_prompt() {
    let rig = Rig::new();
    eventually("two seconds without waking", || {
        let before = rig.daemon.context_switches();
        std::thread::sleep(Duration::from_secs(2));
        (rig.daemon.context_switches() == before).then_some(())
    });
}
