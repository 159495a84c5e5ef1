//! A scratch HOME whose `bin` is first on PATH, and whose service ends with the test.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::common::{Daemon, Home, eventually, free_port};

pub const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/daemon/service/stand-ins");

pub struct Machine {
    pub home: Home,
    pub clv: PathBuf,
    pub port: u16,
}

impl Machine {
    /// It has no service manager, and no Claude Code.
    pub fn new() -> Self {
        let machine = Self { home: Home::new(), clv: Home::program("clv"), port: free_port() };
        fs::create_dir(machine.path("bin")).unwrap();
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn config_file(&self) -> PathBuf {
        let base = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        self.path(base).join("clairvoyant/config.toml")
    }

    pub fn stand_in(&self, name: &str) {
        symlink(Path::new(STAND_INS).join(name), self.path("bin").join(name)).unwrap();
    }

    /// Puts new copies of both programs in `folder`, as a package does, and gives `clv`'s path.
    pub fn install_in(&self, folder: &str) -> PathBuf {
        ["clv-hook", "clv"].iter().for_each(|name| install(&Home::program(name), &self.path(folder).join(name)));
        self.path(folder).join("clv")
    }

    pub fn install_claude_code(&self, version: &str) {
        write(&self.path("claude.sh"), &format!("#!/bin/sh\necho '{version} (Claude Code)'\n"));
        install(&self.path("claude.sh"), &self.path("bin/claude"));
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let path = format!("{}:{STAND_INS}/ssh-only-mac:/usr/bin:/bin", self.path("bin").display());
        let mut command = Command::new(&self.clv);
        command.args(args).env_clear().env("HOME", self.home.path()).env("PATH", path);
        command.env("CLV_HOST", "127.0.0.1").env("CLV_PORT", self.port.to_string());
        command.current_dir(self.home.path()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    /// As the test's own child.
    #[track_caller]
    pub fn start_service(&self) -> Daemon {
        Daemon::start(self.command(&["start", "--service"]))
    }

    pub fn pid(&self) -> Option<u64> {
        let status = self.command(&["status", "--json"]).output().unwrap();
        serde_json::from_slice::<Value>(&status.stdout).unwrap()["daemon"]["pid"].as_u64()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str, times: usize) {
        eventually(words, || (self.read(".clairvoyant/daemon.log").matches(words).count() >= times).then_some(()));
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.clv = Home::program("clv");
        let _ = self.command(&["service", "stop"]).output();
    }
}

/// Another process writes it: a file that this one had open for writing may be busy in another thread's child.
pub fn install(source: &Path, target: &Path) {
    let draft = target.with_extension("new");
    fs::create_dir_all(target.parent().unwrap()).unwrap();
    succeed(Command::new("install").args(["-m", "755"]).arg(source).arg(&draft));
    fs::rename(draft, target).unwrap();
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

/// The files below `folder`, as sorted relative paths.
pub fn files_in(folder: &Path) -> Vec<String> {
    let found = succeed(Command::new("find").args([".", "!", "-type", "d"]).current_dir(folder));
    let mut files: Vec<_> = found.lines().map(|line| line[2..].to_owned()).collect();
    files.sort();
    files
}
