//! What a finished turn has changed.

use std::fs;

use serde_json::{Value, json};

use super::{repository, session};
use crate::common::{Claude, Daemon, Home, Live, git, write_script};

/// Returns once the daemon has seen the tree as the turn finds it.
fn begin_turn(live: &mut Live) {
    live.claude.submit("Go");
    live.client.until(|message| message["state"] == "working");
    live.changes_with(json!({"since": "session"}));
}

fn next_count(live: &mut Live) -> Value {
    live.client.until(|message| message["lastTurn"]["changes"].is_object())["lastTurn"]["changes"].take()
}

#[test]
fn only_what_the_turn_itself_changed_is_counted() {
    let files = [("clean", "a\n"), ("dirty", "a\n"), ("left", "a\n"), ("undone", "a\n"), ("pay/list", "a\n")];
    let mut live = repository(&files);
    live.restart_with_config("private_folders = [\"~/app/pay\"]");
    live.begin();
    for earlier in ["dirty", "left", "undone", "draft", "rewritten"] {
        live.write(earlier, "a\nb\nc\n");
    }
    begin_turn(&mut live);
    live.write("clean", "b\n");
    live.write("dirty", "a\nb\nc\nd\n");
    live.write("undone", "a\n");
    live.write("rewritten", "a\nb\nc\n");
    fs::remove_file(live.claude.project.join("draft")).unwrap();
    live.commit();
    // A message that is typed meanwhile joins the turn.
    live.claude.submit("And this");
    live.write("new", "1\n2\n");
    live.write("pay/list", "b\n");
    live.claude.stop("Done");
    assert_eq!(next_count(&mut live), json!({"files": 5, "added": 4, "removed": 6}));

    begin_turn(&mut live);
    live.write("new", "1\n2\n3\n");
    live.claude.stop("Done");
    assert_eq!(next_count(&mut live), json!({"files": 1, "added": 1, "removed": 0}));
}

#[test]
fn turns_that_overlap_in_one_tree_get_no_count() {
    let mut live = session(&[]);
    begin_turn(&mut live);
    let first = std::mem::replace(&mut live.claude, Claude::new(&live.home, "app"));
    live.claude.id = "second".into();
    live.begin();
    begin_turn(&mut live);
    live.write("whose", "a\nb\n");
    for claude in [&first, &live.claude] {
        claude.stop("Done");
        live.client.until(|message| message["session"] == claude.id && message["state"] == "idle");
    }

    begin_turn(&mut live);
    live.write("mine", "a\n");
    live.claude.stop("Done");
    assert_eq!(next_count(&mut live), json!({"files": 1, "added": 1, "removed": 0}));
    assert_eq!(live.client.received.iter().filter(|it| it["lastTurn"]["changes"].is_object()).count(), 1);
}

#[test]
fn a_turn_that_was_quicker_than_git_gets_no_count() {
    let mut live = repository(&[]);
    let (bin, real) = (live.home.path().join("bin"), which::which("git").unwrap());
    let hold = live.home.path().join("hold");
    write_script(&bin.join("git"), &format!("while [ -e {hold:?} ]; do /bin/sleep 0.02; done; exec {real:?} \"$@\""));
    live.restart_with(|daemon| _ = daemon.env("PATH", &bin));
    live.begin();
    fs::write(&hold, "").unwrap();
    live.claude.submit("Go");
    live.client.until(|message| message["state"] == "working");
    // A file's time is that of the kernel's last tick.
    let now = std::time::SystemTime::now();
    crate::common::eventually("the next tick", || {
        live.write("early", "a\n");
        (live.claude.project.join("early").metadata().unwrap().modified().unwrap() > now).then_some(())
    });
    fs::remove_file(hold).unwrap();
    live.changes_with(json!({"since": "session"}));
    live.write("late", "a\nb\n");
    live.claude.stop("Done");
    live.client.until(|message| message["lastTurn"].is_object());

    begin_turn(&mut live);
    live.write("next", "a\n");
    live.claude.stop("Done");
    assert_eq!(next_count(&mut live), json!({"files": 1, "added": 1, "removed": 0}));
    assert_eq!(live.client.received.iter().filter(|it| it["lastTurn"]["changes"].is_object()).count(), 1);
}

#[test]
fn git_is_not_run_for_nobody_nor_where_a_mac_would_ask() {
    // The last row shows that a run would be seen.
    for (is_paired, config, folder, runs) in [
        (false, "", "app", false),
        (true, "show_output = false", "app", false),
        (true, "", "Documents/app", false),
        (true, "", "", false),
        (true, "", "app", true),
    ] {
        let home = Home::new();
        home.configure(config);
        let (bin, ran) = (home.path().join("bin"), home.path().join("ran"));
        write_script(&bin.join("git"), &format!(": >{ran:?}"));
        if is_paired {
            home.pair("laptop", "client");
        }
        let mut command = home.start_command();
        command.env("PATH", bin).env("CLV_AS_MACOS", "1");
        let mut daemon = Daemon::start(command);
        let mut claude = Claude::new(&home, folder);
        claude.id = "app".into();
        git(&home, &claude.project, &["init"]);
        claude.start("startup");
        claude.submit("Go");
        let is_working = || home.json(&["status"])["sessions"][0]["state"] == "working";
        crate::common::eventually("the turn", || (is_working() && (!runs || ran.exists())).then_some(()));
        daemon.stop();
        assert_eq!(ran.exists(), runs, "{config} {folder}");
    }
}
