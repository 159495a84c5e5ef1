//! The config file, and the folders that it keeps private.

use std::fs;

use serde_json::json;

use crate::common::{Claude, Daemon, Home, Scene, free_port, payload};

#[test]
fn the_file_sets_what_a_variable_and_then_a_flag_override() {
    let (home, port) = (Home::new(), free_port());
    home.configure(&format!("\u{feff}# mine\r\n\r\nHost\t= \"localhost\"\r\nPORT = {port}\r\n"));
    assert!(
        home.json(&["pair", "glasses", "--app", "rokid"])["url"]
            .to_string()
            .contains(&format!("host=localhost&port={port}"))
    );
    let rows = [
        (None, None, "localhost"),
        (Some("127.0.0.1"), None, "127.0.0.1"),
        (Some("localhost"), Some("127.0.0.1"), "127.0.0.1"),
    ];
    for (variable, flag, expected) in rows {
        let mut start = home.clv(&["start"]);
        start.envs(variable.map(|host| ("CLV_HOST", host))).args(flag.map(|host| format!("--host={host}")));
        let _daemon = Daemon::start(start);
        let daemon = &home.json(&["status"])["daemon"];
        assert_eq!((&daemon["host"], &daemon["port"]), (&json!(expected), &json!(port)));
    }
}

#[test]
fn a_fault_gets_its_line_and_a_suggestion_and_starts_nothing() {
    let rows = [
        ("port = 1\nprivate_folder = []", "line 2: unknown key `private_folder`; did you mean `private_folders`?"),
        ("zzz = 1", "line 1: unknown key `zzz`; the keys here are host, port, "),
        ("\n\nport = \"80\"", "line 3: bad value; write it like this: port = 4317"),
        ("port = 70000", "at most 65535"),
        ("host = \"http://box/\"", "line 1: "),
        ("private_folders = \"~/a\"", "private_folders = [\"~/work/secret\"]"),
        ("private_folders = [\"work\"]", "must begin with / or ~/"),
        ("private_folders = [\"~/work/*\"]", "name the folder itself"),
        ("\nhost = box", "line 2: "),
        ("```toml\nport = 1\n```", "remove the code fence"),
        ("host = “box”", "use straight quotes"),
        ("\nport =\u{a0}1", "no-break space"),
    ];
    let home = Home::new();
    for (text, expected) in rows {
        home.configure(text);
        let error = home.fail(&["start", "--host", "127.0.0.1"]);
        assert!(error.contains("config.toml, ") && error.contains(expected), "{error}");
    }
}

fn scene_with_secret() -> Scene {
    let home = Home::new();
    fs::create_dir(home.path().join("secret")).unwrap();
    home.configure("private-folders = [\"~/secret/\"]");
    Scene::in_home(home)
}

#[test]
fn a_private_folder_hides_its_sessions_also_below_it_and_through_a_link() {
    let mut scene = scene_with_secret();
    std::os::unix::fs::symlink("secret", scene.home.path().join("link")).unwrap();
    for project in ["secret", "secret/inner", "link"] {
        let mut claude = Claude::new(&scene.home, &format!("in-{}", project.len()));
        claude.set("CLAUDE_PROJECT_DIR", scene.home.path().join(project).to_str().unwrap());
        claude.tell(payload("UserPromptSubmit"));
        assert_eq!(claude.ask_to_run("make").behavior(), "pass");
        assert_eq!(scene.home.json(&["status"])["sessions"], json!([]));
    }
    scene.claude = Claude::new(&scene.home, "secretary");
    scene.assert_works();
    assert!(!json!(scene.glasses.received).to_string().contains("in-"));
}

#[test]
fn a_session_that_enters_a_private_folder_stays_private() {
    let mut scene = scene_with_secret();
    let open = scene.claude.ask_to_run("make");
    scene.glasses.card();
    let project = std::mem::replace(&mut scene.claude.project, scene.home.path().join("secret"));
    scene.claude.tell(payload("PreToolUse.Bash"));
    assert_eq!(open.behavior(), "pass");
    scene.claude.project = project;
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    assert!(!json!(scene.glasses.catch_up()).to_string().contains("rm -rf"));

    scene.daemon.kill();
    scene.daemon = scene.home.start();
    scene.claude.tell(payload("UserPromptSubmit"));
    let branch = json!({"hook_event_name": "SessionStart", "source": "fork", "session_id": "branch"});
    assert_eq!(scene.claude.run_hook(&["--wait"], branch.to_string().as_bytes()).behavior(), "pass");
    assert_eq!(scene.home.json(&["status"])["sessions"], json!([]));

    scene.daemon.kill();
    scene.home.configure("");
    scene.daemon = scene.home.start();
    scene.reconnect();
    scene.assert_works();
}

#[test]
fn a_file_that_cannot_be_read_is_not_taken_for_an_empty_one() {
    let home = Home::new();
    let file = home.configure("");
    fs::write(&file, b"\xff\xfep\0").unwrap();
    assert!(home.fail(&["start", "--host", "127.0.0.1"]).contains("save it as UTF-8"));
    fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink("dotfiles/config.toml", &file).unwrap();
    assert!(home.fail(&["start", "--host", "127.0.0.1"]).contains("broken link"));
}

#[test]
fn a_restart_does_not_find_a_private_session() {
    let home = Home::new();
    home.configure("private_folders = [\"~/secret\"]");
    let sessions = ["secret", "open"].map(|name| Claude::new(&home, name));
    sessions.iter().for_each(|claude| claude.set_status("idle"));
    let _daemon = home.start();
    let found = home.json(&["status"])["sessions"].clone();
    assert_eq!((&found[0]["id"], found.get(1)), (&json!("open"), None));
}
