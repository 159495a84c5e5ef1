//! A daemon under a cap on memory and time, and what it uses.

use std::fs;
use std::io::{Read, Write};
use std::ops::{Deref, DerefMut};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal};
use serde_json::{Value, json};

use crate::common::{Claude, Daemon, Device, Home, Hook, Live, PATIENCE};

pub const MB: usize = 1_000_000;
/// What no peer may push the daemon past.
const MOST_RESIDENT: usize = 48 * MB;
const MEMORY_CAP: u64 = 1 << 30;
/// What the allocator and a session's last messages may keep.
const SLACK: usize = 3 * MB;

pub fn sized<T>(quick: T, full: T) -> T {
    if std::env::var_os("SOAK").is_some_and(|soak| soak == "1") { full } else { quick }
}

/// Ends a process that takes too much memory, or that still has this beside it when the time is up.
pub struct Cap(#[expect(dead_code, reason = "its drop ends the watch")] Sender<()>);

impl Cap {
    pub fn on(daemon: &Daemon) -> Self {
        let pid = Pid::from_child(&daemon.process);
        process::prlimit(Some(pid), Resource::Data, Rlimit { current: Some(MEMORY_CAP), maximum: None }).unwrap();
        let (handle, (sender, done)) = (process::pidfd_open(pid, PidfdFlags::empty()).unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            if done.recv_timeout(Duration::from_secs(sized(180, 3600))) == Err(RecvTimeoutError::Timeout) {
                eprintln!("out of time");
                let _ = process::pidfd_send_signal(handle, Signal::KILL);
            }
        });
        Self(sender)
    }
}

pub struct Rig {
    live: Live,
    _cap: Cap,
    /// Private memory after the first prompt.
    at_rest: usize,
}

impl Deref for Rig {
    type Target = Live;

    fn deref(&self) -> &Live {
        &self.live
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Live {
        &mut self.live
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::in_home(Home::new())
    }

    pub fn in_home(home: Home) -> Self {
        // The tests hold more sockets between them than a shell allows by default.
        let most = process::getrlimit(Resource::Nofile).maximum;
        process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
        let (daemon, pairing) = (home.start(), home.pair("laptop", "client"));
        let (_cap, client, claude) = (Cap::on(&daemon), Device::client(&pairing), Claude::new(&home, "app"));
        claude.append("");
        claude.start("startup");
        let mut rig = Self { live: Live { client, claude, daemon, pairing, home }, _cap, at_rest: 0 };
        rig.assert_works();
        rig.at_rest = rig.private_memory();
        rig
    }

    /// A prompt is answered.
    #[track_caller]
    pub fn assert_works(&mut self) {
        let Live { client, claude, .. } = &mut self.live;
        allow_one(client, claude);
    }

    /// Sends an event as the hook does, but with no limit on its patience. Returns once it has been handled.
    pub fn deliver(&self, frame: &[u8]) {
        deliver(&self.home, frame);
    }

    pub fn private_memory(&self) -> usize {
        self.daemon.figure("smaps_rollup", "Anonymous:") as usize * 1024
    }

    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.daemon.process.id())).unwrap().count()
    }

    pub fn watches(&self) -> usize {
        let open = fs::read_dir(format!("/proc/{}/fdinfo", self.daemon.process.id())).unwrap();
        open.filter_map(|it| fs::read_to_string(it.ok()?.path()).ok()).map(|it| it.matches("inotify wd:").count()).sum()
    }

    #[track_caller]
    pub fn assert_memory_returns(&self) {
        assert_falls_to("private memory", self.at_rest + SLACK, || self.private_memory());
        report(format!("{} kB private, from {} kB", self.private_memory() / 1000, self.at_rest / 1000));
    }
}

pub fn deliver(home: &Home, frame: &[u8]) {
    let mut socket = UnixStream::connect(home.hook_socket()).unwrap();
    socket.write_all(frame).unwrap();
    assert_eq!(socket.read(&mut [0]).unwrap(), 0);
}

/// What an informing hook sends.
pub fn event(claude: &Claude, payload: Value) -> Vec<u8> {
    claude.frame(&[&clv_hook::wire::GREETING[..], &[clv_hook::wire::Mode::Inform as u8]].concat(), payload)
}

#[track_caller]
pub fn assert_stayed_small(daemon: &Daemon) {
    assert_peak_under(daemon, MOST_RESIDENT);
}

#[track_caller]
pub fn assert_peak_under(daemon: &Daemon, most: usize) {
    let [peak, code] = ["VmHWM:", "RssFile:"].map(|name| daemon.figure("status", name) as usize * 1024);
    report(format!("{} MB resident at the peak, {} of them code", peak / MB, code / MB));
    // A debug build's code alone is half of what is allowed.
    assert!(peak < most + if cfg!(debug_assertions) { code } else { 0 }, "{peak} bytes were resident");
}

#[track_caller]
pub fn assert_falls_to(what: &str, limit: usize, measure: impl Fn() -> usize) {
    let deadline = Instant::now() + PATIENCE;
    while let Some(now) = Some(measure()).filter(|&now| now > limit) {
        assert!(Instant::now() < deadline, "{what}: {now}, where {limit} is the most");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Shown by `scripts/soak`.
pub fn report(figure: String) {
    println!("{}: {figure}", std::thread::current().name().unwrap_or_default());
}

pub fn respond(client: &mut Device, prompt: &Value, decision: &str, message: Option<&str>) {
    let (session, id) = (&prompt["session"], &prompt["id"]);
    client.send(
        json!({"type": "permission_response", "session": session, "id": id, "decision": decision, "message": message}),
    );
}

#[track_caller]
pub fn allow_one(client: &mut Device, claude: &Claude) {
    allow(client, claude.ask_to_run("date"), "date");
}

#[track_caller]
pub fn allow(client: &mut Device, mut hook: Hook, command: &str) {
    let prompt = client.until(|it| it["type"] == "permission_request" && it["subject"] == command);
    respond(client, &prompt, "allow", None);
    client.until(|it| it["type"] == "permission_cancel" && it["id"] == prompt["id"]);
    hook.wait();
    assert_eq!(hook.behavior(), "allow");
    client.received.clear();
}
