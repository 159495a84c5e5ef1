//! A scratch HOME on which the real `clv` runs with a cleared environment.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clv::store::Folders;
use serde_json::Value;
use tempfile::TempDir;

use crate::common::write_script;

pub const LIVED_IN: &str = include_str!("../../fixtures/settings/lived-in.json");

pub struct Machine {
    pub home: PathBuf,
    pub settings: PathBuf,
    _scratch: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        Self::with_home("home")
    }

    pub fn with_home(name: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap().join(name);
        fs::create_dir(&home).unwrap();
        Self { settings: home.join(".claude/settings.json"), home, _scratch: scratch }
    }

    pub fn with_settings(bytes: impl AsRef<[u8]>) -> Self {
        let machine = Self::new();
        write(&machine.settings, bytes);
        machine
    }

    pub fn folders(&self) -> Folders {
        let data = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        let home = self.home.clone();
        Folders {
            config: home.join(".config"),
            data: home.join(data).join("clairvoyant"),
            sockets: home.join(".clairvoyant"),
            home,
        }
    }

    /// A stand-in for Claude Code on PATH.
    pub fn set_claude(&self, version: &str) {
        write_script(&self.home.join("bin/claude"), &format!("echo '{version} (Claude Code)'"));
    }

    pub fn clv(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clv"));
        command.args(arguments).current_dir(&self.home);
        command.env_clear().env("HOME", &self.home).env("PATH", self.home.join("bin"));
        command
    }

    pub fn install(&self) -> String {
        succeed(&mut self.clv(&["install-hook"]))
    }

    pub fn uninstall(&self) -> String {
        succeed(&mut self.clv(&["uninstall-hook"]))
    }

    pub fn text(&self) -> String {
        fs::read_to_string(&self.settings).unwrap()
    }

    pub fn json(&self) -> Value {
        json_in(&self.settings)
    }
}

pub fn json_in(path: &Path) -> Value {
    serde_json::from_str(fs::read_to_string(path).unwrap().trim_start_matches('\u{feff}')).unwrap()
}

pub fn waiting_entry(settings: &Value) -> &Value {
    &settings["hooks"]["PermissionRequest"][0]["hooks"][0]
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}
