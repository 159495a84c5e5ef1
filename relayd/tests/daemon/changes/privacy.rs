//! What never leaves a public session's repository.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{repository, rows, session};
use crate::common::{Live, git};

#[test]
fn a_private_folder_is_left_out_with_what_is_moved_out_of_it() {
    let files = [("pay/a", "salary a\n"), ("pay/b", "salary b\nsalary c\n"), ("pay/c", "salary\n"), ("payment", "1\n")];
    let mut live = repository(&files);
    let project = live.claude.project.clone();
    symlink(project.join("pay"), live.home.path().join("shortcut")).unwrap();
    live.restart_with_config("private_folders = [\"~/shortcut\"]");
    live.begin();
    live.git(&["mv", "pay/a", "staged"]);
    fs::remove_file(project.join("pay/b")).unwrap();
    live.write("moved", "salary b\nsalary c\nmore\n");
    live.write("pay/c", "salary up\n");
    live.write("pay/new", "salary new\n");
    live.write("payment", "2\n");
    live.write("public", "new\n");

    let public = ["payment changed +1 -1", "public new +1 -0"];
    assert_eq!(rows(&live.changes()), public);
    for file in ["pay/c", "pay/new", "pay", "staged", "moved"] {
        assert_eq!(live.changes_with(json!({"file": file}))["files"], json!([]));
    }
    live.commit();
    assert_eq!(rows(&live.changes_with(json!({"since": "session"}))), public);
    assert!(!json!(live.client.received).to_string().contains("salary"));
}

#[test]
fn a_git_folder_that_leads_to_a_private_repository_is_refused() {
    let mut live = Live::before_the_session();
    git(&live.home, live.home.path(), &["init", "secret"]);
    live.write(".git", "gitdir: ../secret/.git\n");
    live.restart_with_config("private_folders = [\"~/secret\"]");
    live.begin();
    live.assert_refused("private folder");
}

#[test]
fn no_link_is_followed_in_any_part_of_a_path() {
    let mut live = session(&[("file", "old\n"), ("folder/key", "old\n")]);
    let project = live.claude.project.clone();
    live.write("../outside/key", "hunter2\n");
    fs::remove_dir_all(project.join("folder")).and_then(|()| fs::remove_file(project.join("file"))).unwrap();
    symlink("../outside", project.join("folder")).unwrap();
    symlink("../outside/key", project.join("file")).unwrap();
    assert_eq!(rows(&live.changes()), ["file changed +0 -0 link", "folder new +0 -0 link", "folder/key deleted +0 -1"]);
    assert_eq!(live.diff_of("folder/key"), "@@ -1 +0,0 @@\n-old\n");
    assert!(!json!(live.client.received).to_string().contains("hunter2"));
}

#[test]
fn a_home_folder_that_is_a_repository_keeps_its_credentials() {
    let mut live = Live::before_the_session();
    live.claude.project = live.home.path().to_owned();
    live.claude.set("CLAUDE_PROJECT_DIR", live.home.path().to_str().unwrap());
    live.git(&["init"]);
    live.write(".claude/.credentials.json", "hunter1\n");
    live.git(&["add", ".claude"]);
    live.git(&["commit", "-m", "Dotfiles"]);
    live.begin();
    for file in [".claude/.credentials.json", ".claude.json", ".claude.json.backup", "dotfiles/login"] {
        live.write(file, "hunter2\n");
    }
    live.write(".claude-work/settings.json", "{}");
    symlink("../dotfiles/login", live.home.path().join(".claude-work/.credentials.json")).unwrap();
    live.write(".profile", "umask 077\n");

    let reply = live.changes();
    assert_eq!(rows(&reply), [".profile new +1 -0"]);
    assert!(reply["remark"].as_str().unwrap().contains("never shown"));
    assert_eq!(live.changes_with(json!({"file": ".claude/.credentials.json"}))["files"], json!([]));
}

#[test]
fn secrets_are_masked_though_a_key_begins_outside_the_hunk() {
    let key = |changed: &str| {
        let line = |number| format!("Key{}{number:02}\n", if number % 18 == 9 { changed } else { "k" }.repeat(59));
        let body: String = (0..28).map(line).collect();
        format!("-----BEGIN PRIVATE KEY-----\n{body}KeyEnd==\n-----END PRIVATE KEY-----\n")
    };
    let hash = "0123456789abcdef".repeat(4);
    let mut live = session(&[("key.pem", &key("a"))]);
    live.write("key.pem", key("b"));
    live.write("env", format!("TOKEN=sk-ant-api03-made-up\n{hash}\n"));
    assert_eq!(live.diff_of("env"), format!("@@ -0,0 +1,2 @@\n+TOKEN=sk-ant-[masked]\n+{hash}\n"));
    let diff = live.diff_of("key.pem");
    assert!(diff.contains("\n-[masked]\n+[masked]\n") && !diff.contains("Key"), "{diff}");

    live.write("key.pem", key("a").replacen("aaa09", "bbb09", 1));
    assert!(!live.changes().to_string().contains("Key"));
}
