//! What the cases share.

use std::io::{self, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use serde_json::Value;

use crate::common::{Claude, Daemon, Device, Home, Pairing, Scene, eventually};

/// Names the user namespace that the test came from.
const OUTSIDE: &str = "CLV_TEST_OUTSIDE";

pub fn size(quick: usize, soak: usize) -> usize {
    if env::var_os("SOAK").is_some() { soak } else { quick }
}

pub fn skip(lacking: &str) {
    let name = thread::current().name().unwrap_or_default().to_owned();
    assert!(env::var("CI").as_deref() != Ok("true"), "{name} needs {lacking}");
    // Not `eprintln!`, which the harness would hide.
    let _ = writeln!(io::stderr(), "skipped {name}: it needs {lacking}");
}

/// Runs this test again in user and mount namespaces of its own, and `case` only there.
pub fn in_namespaces(case: impl FnOnce()) {
    let namespace = fs::read_link("/proc/self/ns/user").unwrap_or_default();
    if let Some(outside) = env::var_os(OUTSIDE) {
        assert!(outside != namespace && fs::read_to_string("/proc/self/uid_map").unwrap().trim_end().ends_with(" 1"));
        return case();
    }
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount", "--propagation", "private"]);
        command
    };
    if !unshare().arg("true").output().is_ok_and(|output| output.status.success()) {
        return skip("user and mount namespaces");
    }
    let mut again = unshare();
    again.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let output = again.env(OUTSIDE, namespace).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

/// As [`Scene::in_home`], with a daemon that `adjust` has had its way with.
pub fn scene_with(home: Home, adjust: impl FnOnce(&mut Command)) -> Scene {
    let mut command = home.start_command();
    adjust(&mut command);
    let (daemon, pairing) = (Daemon::start(command), home.pair("glasses", "rokid"));
    Scene { glasses: Device::glasses(&pairing), claude: Claude::new(&home, "app"), daemon, pairing, home }
}

pub fn restart(scene: &mut Scene) {
    scene.daemon.kill();
    scene.daemon = scene.home.start();
    scene.reconnect();
}

#[track_caller]
pub fn assert_doctor_says(home: &Home, check: &str, words: &str) {
    let report: Value = serde_json::from_slice(&home.clv(&["doctor", "--json"]).output().unwrap().stdout).unwrap();
    let says = |finding: &Value| finding["check"] == check && finding["text"].as_str().unwrap().contains(words);
    assert!(report["findings"].as_array().unwrap().iter().any(says), "no {words:?} in {report:#}");
}

/// In the log, and in `clv doctor`.
#[track_caller]
pub fn assert_reported(scene: &mut Scene, words: &str) {
    eventually(words, || scene.daemon.has_logged(words).then_some(()));
    assert_doctor_says(&scene.home, "log", words);
}

pub fn is_admitted(pairing: &Pairing) -> bool {
    eventually("the port", || TcpStream::connect(("127.0.0.1", pairing.port)).ok());
    Device::dial(pairing.port).hello(&pairing.token)["type"] == "ready"
}

#[track_caller]
pub fn assert_cut_off(device: &mut Device) {
    while device.next().is_some() {}
}

/// One field of each entry in a list that the data folder holds.
pub fn stored(home: &Home, file: &str, list: &str, field: &str) -> Vec<String> {
    let Ok(bytes) = fs::read(home.data().join(file)) else { return Vec::new() };
    let document: Value = serde_json::from_slice(&bytes).unwrap();
    document[list].as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap().into()).collect()
}

pub fn device_names(home: &Home) -> Vec<String> {
    stored(home, "devices.json", "devices", "name")
}

pub fn outbox(home: &Home) -> Vec<String> {
    stored(home, "outbox.json", "items", "text")
}

pub fn drafts(folder: &Path) -> usize {
    let files = fs::read_dir(folder).unwrap().flatten();
    files.filter(|file| file.file_name().to_string_lossy().starts_with(".clv-draft-")).count()
}
