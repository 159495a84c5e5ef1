//! Git runs none of a repository's programs, writes nothing there, and may be missing or hang.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::json;

use super::{repository, rows, session};
use crate::common::{Live, git, git_command, write_script};

/// Every file and folder, with its time.
fn times_in(folder: &Path) -> Vec<(PathBuf, SystemTime)> {
    let mut times = vec![(folder.to_owned(), folder.metadata().unwrap().modified().unwrap())];
    times.extend(fs::read_dir(folder).into_iter().flatten().flat_map(|entry| times_in(&entry.unwrap().path())));
    times
}

/// A program that leaves a file of its name in `~/ran`.
fn marker(live: &Live, name: &str) -> String {
    let (program, ran) = (live.home.path().join("bin").join(name), live.home.path().join("ran"));
    write_script(&program, &format!("mkdir -p {0}; touch {0}/{name}; exit 1", ran.display()));
    program.display().to_string()
}

#[test]
fn no_program_of_the_repository_runs_and_nothing_in_it_is_written() {
    let names = ["clean", "command", "included", "process", "textconv", "user"];
    let mut live = repository(&names.map(|name| (name, "a\n")));
    live.write("touched", "a\n");
    live.git(&["init", "sub"]);
    let [project, sub] = ["", "sub"].map(|name| live.claude.project.join(name));
    live.write("sub/file", "a\n");
    git(&live.home, &sub, &["add", "."]);
    git(&live.home, &sub, &["commit", "-m", "Inner"]);
    live.write(
        ".gitattributes",
        "clean filter=a=b\nprocess filter=p\ntextconv diff=t\ncommand diff=c\nuser filter=u\n",
    );
    live.commit();
    live.git(&["update-index", "--split-index"]);

    live.write(".git/info/attributes", "included filter=i\n");
    live.write(".git/more", format!("[filter \"i\"]\nclean = {}\n", marker(&live, "included")));
    live.write("../.gitconfig", format!("[filter \"u\"]\nclean = {}\n", marker(&live, "user")));
    live.write("sub/.git/info/attributes", "file filter=s\n");
    git(&live.home, &sub, &["config", "filter.s.clean", &marker(&live, "submodule")]);
    live.git(&["config", "include.path", "more"]);
    fs::copy(marker(&live, "hook"), project.join(".git/hooks/post-index-change")).unwrap();
    for (key, name) in [
        ("filter.a=b.clean", "clean"),
        ("filter.a=b.smudge", "smudge"),
        ("filter.p.process", "process"),
        ("diff.t.textconv", "textconv"),
        ("diff.c.command", "command"),
        ("diff.external", "external"),
        ("core.pager", "pager"),
        ("pager.config", "pager"),
        ("core.fsmonitor", "fsmonitor"),
    ] {
        live.git(&["config", key, &marker(&live, name)]);
    }
    for name in names.iter().chain(&["sub/file"]) {
        live.write(name, "b\n");
    }
    live.write("touched", "a\n");

    let before = times_in(&project);
    live.begin();
    assert_eq!(rows(&live.changes()), names.map(|name| format!("{name} changed +1 -1")));
    assert_eq!(live.diff_of("textconv"), "@@ -1 +1 @@\n-a\n+b\n");
    let ran = live.home.path().join("ran");
    assert!(!ran.exists(), "{:?}", times_in(&ran));
    assert_eq!(times_in(&project), before);
    assert!(!format!("{:?}", times_in(&live.home.data())).contains(".git-"));

    // The traps are real.
    git_command(&live.home, &project).args(["status"]).output().unwrap();
    for name in names {
        git_command(&live.home, &project).args(["diff", "HEAD", "--", name]).output().unwrap();
    }
    for name in ["clean", "command", "included", "process", "user", "external", "fsmonitor"] {
        assert!(ran.join(name).exists(), "{name}");
    }
}

#[test]
fn a_missing_object_is_not_fetched() {
    let mut live = session(&[("file", "a\n")]);
    let id = live.git(&["rev-parse", "HEAD:file"]);
    fs::remove_file(live.claude.project.join(format!(".git/objects/{}/{}", &id[..2], id[2..].trim()))).unwrap();
    live.git(&["config", "remote.origin.url", live.home.path().to_str().unwrap()]);
    live.git(&["config", "remote.origin.promisor", "true"]);
    live.git(&["config", "remote.origin.uploadpack", &marker(&live, "fetch")]);
    live.write("file", "b\n");
    live.assert_refused("Git failed");
    assert!(!live.home.path().join("ran").exists());

    git_command(&live.home, &live.claude.project).args(["diff"]).output().unwrap();
    assert!(live.home.path().join("ran/fetch").exists());
}

#[test]
fn a_git_that_hangs_is_stopped_and_delays_no_prompt() {
    let mut live = repository(&[]);
    let pipe = live.claude.project.join(".git/pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    live.git(&["config", "include.path", "pipe"]);
    live.restart_with(|daemon| _ = daemon.env("CLV_GIT_SECONDS", "1"));
    live.start_session();
    live.claude.submit("Go");
    let _hook = live.claude.ask_to_run("ls");
    live.client.card();
    live.client.send(json!({"type": "get_changes", "id": "c", "session": "app", "since": "session"}));
    assert_eq!(live.client.expect("reply")["message"], "Git did not finish in time, and was stopped.");
    // With no reader left, a writer cannot open the pipe.
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
    assert!(rustix::fs::open(&pipe, flags, rustix::fs::Mode::empty()).is_err());
}

#[test]
fn a_git_that_is_missing_or_distrustful_is_named_as_the_cause() {
    let mut live = repository(&[]);
    let bin = live.home.path().join("bin");
    live.restart_with(|daemon| _ = daemon.env("PATH", &bin));
    live.begin();
    live.assert_refused("has no git");

    let real = which::which("git").unwrap();
    write_script(
        &bin.join("git"),
        &format!("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_NOSYSTEM=1 exec {real:?} \"$@\""),
    );
    live.assert_refused("safe.directory");
}

#[test]
fn a_mac_without_the_command_line_tools_does_not_run_their_stub() {
    let mut live = repository(&[]);
    let bin = live.home.path().join("bin");
    write_script(&bin.join("xcode-select"), "exit 2");
    let path = format!("{}:/usr/bin", bin.display());
    live.restart_with(|daemon| _ = daemon.env("PATH", path).env("CLV_AS_MACOS", "1"));
    live.begin();
    live.assert_refused("xcode-select --install");
}
