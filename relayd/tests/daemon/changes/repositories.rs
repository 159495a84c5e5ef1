//! Kinds of repository, and where a session's work starts.

use serde_json::{Value, json};

use super::{repository, rows, session};
use crate::common::{Claude, Live, git_command, line, payload};

fn since_session(live: &mut Live) -> Value {
    live.changes_with(json!({"since": "session"}))
}

fn move_to(live: &mut Live, folder: &str) {
    live.claude = Claude::new(&live.home, folder);
    live.claude.id = "moved".into();
    live.begin();
}

#[test]
fn the_starting_point_outlasts_commits_a_restart_and_the_session() {
    let mut live = repository(&[("file", "a\n")]);
    live.claude.write_record(json!({}));
    live.begin();
    live.write("file", "a\nb\n");
    live.commit();
    live.write("new", "c\n");
    assert_eq!(rows(&live.changes()), ["new new +1 -0"]);
    let reply = since_session(&mut live);
    assert_eq!(rows(&reply), ["file changed +1 -0", "new new +1 -0"]);
    assert_eq!(reply["remark"], Value::Null);

    live.restart_with(|_| {});
    live.claude.turn("Go on", "Done");
    live.client.expect("turn_done");
    assert_eq!(since_session(&mut live), reply);
    live.claude.tell(payload("SessionEnd.prompt_input_exit"));
    live.client.expect("recent_list");
    live.claude.process.kill().and_then(|()| live.claude.process.wait()).unwrap();
    live.restart_with(|_| {});
    assert_eq!(since_session(&mut live), reply);
}

#[test]
fn a_starting_point_that_was_rewritten_or_missed_is_said_to_be_approximate() {
    let mut live = repository(&[]);
    live.write("first", "a\n");
    live.commit();
    live.begin();
    live.git(&["commit", "--amend", "-m", "Reworded"]);
    let reply = since_session(&mut live);
    assert_eq!(rows(&reply), ["first new +1 -0"]);
    assert!(reply["remark"].as_str().unwrap().contains("rewritten"));

    live.claude = Claude::new(&live.home, "app");
    live.claude.id = "resumed".into();
    live.claude.append_line(line::user("Earlier"));
    live.claude.start("resume");
    live.client.until(|message| message["sessions"].to_string().contains("resumed"));
    live.write("second", "b\n");
    live.git(&["add", "."]);
    let mut commit = git_command(&live.home, &live.claude.project);
    commit.env("GIT_COMMITTER_DATE", format!("{} +0000", jiff::Timestamp::now().as_second() + 3600));
    assert!(commit.args(["commit", "-qm", "Later"]).status().unwrap().success());
    let reply = since_session(&mut live);
    assert_eq!(rows(&reply), ["second new +1 -0"]);
    assert!(reply["remark"].as_str().unwrap().contains("dates of commits"));
}

#[test]
fn a_repository_may_have_no_commit_yet() {
    for format in ["sha1", "sha256"] {
        let mut live = Live::before_the_session();
        live.git(&["init", "--object-format", format]);
        live.begin();
        live.write("a", "1\n");
        assert_eq!(rows(&live.changes()), ["a new +1 -0"]);
        live.commit();
        assert_eq!(live.changes()["files"], json!([]));
        assert_eq!(rows(&since_session(&mut live)), ["a new +1 -0"]);
    }
}

#[test]
fn a_worktree_is_its_own_and_a_subfolder_shows_the_whole_repository() {
    let mut live = repository(&[("top", "a\n"), ("web/page", "a\n"), ("pay/list", "a\n")]);
    live.restart_with_config("private_folders = [\"~/app/pay\"]");
    live.git(&["worktree", "add", "../tree"]);
    live.write("only-in-main", "a\n");
    move_to(&mut live, "tree/web");
    for file in ["page", "../top", "../pay/list"] {
        live.write(file, "b\n");
    }
    assert_eq!(rows(&live.changes()), ["top changed +1 -1", "web/page changed +1 -1"]);
    assert_eq!(live.diff_of("top"), "@@ -1 +1 @@\n-a\n+b\n");
}

#[test]
fn of_a_home_folder_only_the_part_of_the_session_is_shown() {
    let mut live = Live::before_the_session();
    live.git(&["init", ".."]);
    live.write("../diary", "a\n");
    live.write("code", "a\n");
    live.begin();
    assert_eq!(rows(&live.changes()), ["app/code new +1 -0"]);
}

#[test]
fn settings_for_line_endings_and_conflicts_count_as_for_git() {
    let mut live = session(&[("dos", "a\nb\n"), ("both", "a\n")]);
    live.git(&["checkout", "-b", "side"]);
    live.write("both", "side\n");
    live.commit();
    live.git(&["checkout", "-"]);
    live.write("both", "main\n");
    live.commit();
    git_command(&live.home, &live.claude.project).args(["merge", "side"]).output().unwrap();
    live.git(&["config", "core.autocrlf", "true"]);
    live.write("dos", "a\r\nc\r\n");
    assert_eq!(rows(&live.changes()), ["both changed +4 -0", "dos changed +1 -1"]);
}

#[test]
fn outside_a_repository_or_in_a_folder_that_it_ignores_the_own_edits_are_listed() {
    let mut live = Live::before_the_session();
    live.restart_with_config("private_folders = [\"~/app/pay\"]");
    live.write("pay/list", "");
    std::os::unix::fs::symlink("pay", live.claude.project.join("link")).unwrap();
    live.begin();
    for file in ["notes", "pay/list", "link/list", "../.claude/.credentials.json"] {
        let mut result = line::result("call", "Created", false);
        result["toolUseResult"] = json!({"type": "create", "filePath": live.claude.project.join(file), "content": "sk-ant-a\n", "structuredPatch": []});
        live.claude.append_line(result);
    }
    let reply = live.changes();
    assert_eq!((rows(&reply), &reply["source"]), (vec!["notes new +1 -0".to_owned()], &json!("edits")));
    assert_eq!(live.diff_of("notes"), "@@ -0,0 +1,1 @@\n+sk-ant-[masked]\n");

    live.git(&["init", ".."]);
    live.write("../.gitignore", "*\n");
    assert_eq!(live.changes(), reply);
}
