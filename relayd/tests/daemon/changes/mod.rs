//! `get_changes`, and what a finished turn changed, with the real git.

mod files;
mod privacy;
mod programs;
mod repositories;
mod turns;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Daemon, Device, Live, git};

/// These files are committed, and the session has yet to start.
fn repository(files: &[(&str, &str)]) -> Live {
    let live = Live::before_the_session();
    live.git(&["init"]);
    for (path, text) in files {
        live.write(path, text);
    }
    live.commit();
    live
}

fn session(files: &[(&str, &str)]) -> Live {
    let mut live = repository(files);
    live.begin();
    live
}

/// Each file's path, status, counts and why it is withheld.
fn rows(reply: &Value) -> Vec<String> {
    let row = |file: &Value| {
        let [path, status, withheld] = ["path", "status", "withheld"].map(|it| file[it].as_str().unwrap_or_default());
        format!("{path} {status} +{} -{} {withheld}", file["added"], file["removed"]).trim_end().to_owned()
    };
    reply["files"].as_array().unwrap_or_else(|| panic!("{reply}")).iter().map(row).collect()
}

impl Live {
    #[track_caller]
    fn git(&self, args: &[&str]) -> String {
        git(&self.home, &self.claude.project, args)
    }

    fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "-m", "Work"]);
    }

    fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.claude.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Starts the session, and waits until the daemon knows where it began.
    fn begin(&mut self) {
        self.start_session();
        self.changes_with(json!({"since": "session"}));
    }

    fn restart_with(&mut self, prepare: impl FnOnce(&mut Command)) {
        self.daemon.stop();
        let mut command = self.home.start_command();
        prepare(&mut command);
        self.daemon = Daemon::start(command);
        self.client = Device::client(&self.pairing);
        self.client.expect("session_list");
    }

    fn restart_with_config(&mut self, config: &str) {
        self.home.configure(config);
        self.restart_with(|_| {});
    }

    fn changes(&mut self) -> Value {
        self.changes_with(json!({}))
    }

    fn changes_with(&mut self, mut request: Value) -> Value {
        (request["type"], request["id"], request["session"]) =
            (json!("get_changes"), json!("c"), json!(self.claude.id));
        self.client.send(request);
        self.client.expect("reply")
    }

    #[track_caller]
    fn diff_of(&mut self, file: &str) -> String {
        let reply = self.changes_with(json!({"file": file}));
        assert_eq!(rows(&reply).len(), 1, "{file}: {reply}");
        reply["files"][0]["diff"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned()
    }

    #[track_caller]
    fn assert_refused(&mut self, words: &str) {
        let reply = self.changes();
        assert!(reply["ok"] == false && reply["message"].as_str().unwrap().contains(words), "{reply}");
    }
}
