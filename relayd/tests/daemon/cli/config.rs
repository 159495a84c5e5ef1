//! The config file.

use std::fs;

use serde_json::json;

use crate::common::{Daemon, Home, free_port};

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
