//! A full disk and a read-only state folder, both mounted where only the test sees them.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::common::{Claude, Daemon, Device, Hermes, Home, Scene, Talk, eventually};
use crate::support::*;

fn mount(args: &[&str], folder: &Path) {
    assert!(Command::new("mount").args(args).arg(folder).status().unwrap().success());
}

/// A small disk of its own.
struct Disk(Home);

impl Disk {
    fn new() -> Self {
        let home = Home::new();
        mount(&["-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs"], home.path());
        Self(home)
    }

    fn fill(&self) {
        let mut ballast = File::options().create(true).append(true).open(self.0.path().join("ballast")).unwrap();
        assert_eq!(
            io::copy(&mut io::Read::take(io::repeat(0), 33 << 20), &mut ballast).unwrap_err().kind(),
            ErrorKind::StorageFull
        );
    }

    fn clear(&self) {
        fs::remove_file(self.0.path().join("ballast")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(self.0.path()).status();
    }
}

/// `cause` is in the system's error, and `finding` in the doctor's.
fn outlast(home: &Home, spoil: impl Fn(), mend: impl Fn(), cause: &str, finding: &str) {
    let mut scene = Scene::in_home(home.clone());
    let (stolen, pairing) = (home.pair("stolen", "rokid"), home.pair("specs", "hermes"));
    let (mut thief, (claude, inbox)) = (Device::glasses(&stolen), Talk::session(home, "chat"));
    home.run(&["notify", "--device", "specs", "Tea"]);
    let mut specs = Hermes::version_1(&pairing, json!({"ack": true}));
    let push = specs.expect("push");
    let files = || ["devices.json", "outbox.json"].map(|name| fs::read(home.data().join(name)).unwrap());
    let before = files();
    // A draft that is in flight would give its room back.
    let is_quiet = || fs::read_to_string(home.data().join("last-seen.json")).is_ok_and(|it| it.lines().count() == 8);
    eventually("the three devices' last visit on disk", || is_quiet().then_some(()));

    spoil();
    for command in [&["pair", "new"][..], &["notify", "Coffee"], &["pause"], &["install-hook"]] {
        let error = home.fail(command);
        assert!(error.contains(cause), "{error}");
    }
    let revoke = home.clv(&["revoke", "stolen"]).output().unwrap();
    assert!(revoke.status.success() && String::from_utf8_lossy(&revoke.stderr).contains(cause), "{revoke:?}");
    assert_cut_off(&mut thief);
    specs.send(json!({"type": "ack", "id": push["id"]}));
    specs.query("What day?");
    let text = inbox.take();
    specs.socket.close(None).unwrap();
    specs.close_code();
    claude.turn(&text, "Friday.");
    scene.assert_works();
    assert_reported(&mut scene, "cannot save the outbox yet");
    assert_doctor_says(home, "storage", finding);
    assert_eq!(files(), before);

    mend();
    eventually("the reply on disk, and not the message", || (outbox(home) == ["Friday."]).then_some(()));
    let new = home.pair("new", "rokid");
    assert!(!is_admitted(&stolen));
    assert_eq!(device_names(home), ["glasses", "specs", "new"]);
    scene.daemon.stop();
    assert_eq!(drafts(&home.data()), 0);

    spoil();
    home.run(&["revoke", "new"]);
    let mut service = home.start_command();
    service.arg("--service");
    scene.daemon = Daemon::start(service);
    scene.reconnect();
    scene.claude = Claude::new(home, "app");
    assert!(!is_admitted(&stolen) && !is_admitted(&new));
    scene.assert_works();
    mend();
}

#[test]
#[ignore = "endurance"]
fn a_full_disk_loses_nothing() {
    in_namespaces(|| {
        let disk = Disk::new();
        // So that the session's transcript can still grow.
        let transcripts = disk.0.path().join(".claude/projects");
        fs::create_dir_all(&transcripts).unwrap();
        mount(&["-t", "tmpfs", "-o", "size=1m", "tmpfs"], &transcripts);
        outlast(&disk.0, || disk.fill(), || disk.clear(), "No space left", "is full");
    });
}

#[test]
#[ignore = "endurance"]
fn a_read_only_state_folder_loses_nothing() {
    in_namespaces(|| {
        let disk = Disk::new();
        let data = disk.0.data();
        fs::create_dir_all(&data).unwrap();
        mount(&["--bind", data.to_str().unwrap()], &data);
        let remount = |mode: &str| mount(&["-o", &format!("remount,bind,{mode}")], &data);
        outlast(&disk.0, || remount("ro"), || remount("rw"), "Read-only file system", "is read-only");
    });
}
