use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::Value;
use tempfile::TempDir;

use super::{PATIENCE, eventually, free_port};

/// Removed with its last clone.
#[derive(Clone)]
pub struct Home(Arc<TempDir>);

#[derive(Clone)]
pub struct Pairing {
    pub token: String,
    pub port: u16,
}

impl Home {
    pub fn new() -> Self {
        Self::named("clv")
    }

    pub fn named(prefix: &str) -> Self {
        Self(TempDir::with_prefix_in(prefix, Path::new("/tmp").canonicalize().unwrap()).unwrap().into())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `cargo build --workspace` puts the hook beside `clv`.
    pub fn program(name: &str) -> PathBuf {
        Path::new(env!("CARGO_BIN_EXE_clv")).with_file_name(name)
    }

    /// With nothing of this machine's environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(Self::program(program));
        // So that no daemon keeps the real machine awake.
        command.env_clear().env("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent");
        command.env("HOME", self.path()).current_dir(self.path()).stdin(Stdio::null());
        command
    }

    pub fn clv(&self, args: &[&str]) -> Command {
        let mut command = self.command("clv");
        command.args(args);
        command
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.clv(args).output().unwrap();
        assert!(output.status.success(), "clv {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[args, &["--json"]].concat())).unwrap()
    }

    /// The error of a command that must fail.
    #[track_caller]
    pub fn fail(&self, args: &[&str]) -> String {
        let output = self.clv(args).output().unwrap();
        assert!(!output.status.success(), "clv {args:?} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    /// A daemon on loopback, once it is ready.
    #[track_caller]
    pub fn start(&self) -> Daemon {
        Daemon::start(self.start_command())
    }

    /// On the port that devices hold, or else a free one.
    pub fn start_command(&self) -> Command {
        self.clv(&["start", "--host", "127.0.0.1", "--port", &self.port().unwrap_or_else(free_port).to_string()])
    }

    #[track_caller]
    pub fn pair(&self, name: &str, app: &str) -> Pairing {
        let mut command = self.clv(&["pair", name, "--app", app, "--json"]);
        if self.port().is_none() {
            // With no daemon running, the first device would get the usual port, as would other tests' devices.
            command.env("CLV_PORT", free_port().to_string());
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let token = serde_json::from_slice::<Value>(&output.stdout).unwrap()["token"].as_str().unwrap().to_owned();
        Pairing { token, port: self.port().unwrap() }
    }

    fn port(&self) -> Option<u16> {
        let stored = std::fs::read(self.data().join("devices.json")).ok()?;
        serde_json::from_slice::<Value>(&stored).ok()?["port"].as_u64()?.try_into().ok()
    }

    #[track_caller]
    pub fn wait_for_prompts(&self, count: usize) {
        let open = || self.json(&["status"])["prompts"].as_array().unwrap().len();
        eventually(&format!("{count} open prompts"), || (open() == count).then_some(()));
    }

    pub fn hook_socket(&self) -> PathBuf {
        clv_hook::place::socket_folder(self.path()).join("hook.sock")
    }

    pub fn configure(&self, text: &str) -> PathBuf {
        let base = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let folder = self.path().join(base).join("clairvoyant");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("config.toml"), text).unwrap();
        folder.join("config.toml")
    }

    pub fn data(&self) -> PathBuf {
        let base = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        self.path().join(base).join("clairvoyant")
    }
}

/// Killed when dropped.
pub struct Daemon {
    pub process: Child,
    log: Receiver<String>,
    /// The lines of the log that have been waited through.
    pub logged: Vec<String>,
}

impl Daemon {
    #[track_caller]
    pub fn start(mut command: Command) -> Self {
        let mut daemon = Self::launch(&mut command);
        daemon.wait_for_log("is ready");
        daemon
    }

    /// Without waiting for it.
    pub fn launch(command: &mut Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, log)) = (BufReader::new(process.stderr.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, log, logged: Vec::new() }
    }

    #[track_caller]
    pub fn wait_for_log(&mut self, words: &str) {
        loop {
            let Ok(line) = self.log.recv_timeout(PATIENCE) else { panic!("no {words:?} in {:?}", self.logged) };
            self.logged.push(line);
            if self.logged.last().is_some_and(|line| line.contains(words)) {
                return;
            }
        }
    }

    pub fn has_logged(&mut self, words: &str) -> bool {
        self.logged.extend(self.log.try_iter());
        self.logged.iter().any(|line| line.contains(words))
    }

    /// The number after `name` in one of its files in /proc.
    pub fn figure(&self, file: &str, name: &str) -> u64 {
        let text = std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id())).unwrap();
        text.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Of all its threads, voluntary or not.
    pub fn context_switches(&self) -> u64 {
        let mut sum = 0;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().flatten() {
            // A thread may end meanwhile.
            let status = std::fs::read_to_string(thread.path().join("status")).unwrap_or_default();
            let counts = status.lines().filter_map(|line| line.split_once("_ctxt_switches:"));
            sum += counts.map(|(_, count)| count.trim().parse::<u64>().unwrap()).sum::<u64>();
        }
        sum
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Until `Signal::CONT`.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.process)), WaitOptions::UNTRACED).unwrap();
    }

    /// Leaves its sockets behind.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Stops it in good order, and gives its whole log.
    #[track_caller]
    pub fn stop(&mut self) -> String {
        self.signal(Signal::TERM);
        assert!(self.process.wait().unwrap().success());
        self.logged.extend(self.log.iter());
        self.logged.join("\n")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            self.logged.drain(..).chain(self.log.iter()).for_each(|line| eprintln!("daemon: {line}"));
        }
    }
}
