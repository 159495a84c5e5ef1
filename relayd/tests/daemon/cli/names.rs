//! The names of devices, and what `clv pair --replace` keeps of one.

use std::fs;

use serde_json::{Value, json};

use crate::common::Home;

fn listed(home: &Home, key: &str) -> Value {
    home.json(&["devices"]).as_array().unwrap().iter().map(|device| device[key].clone()).collect()
}

#[test]
fn with_no_name_it_picks_a_free_one_and_says_which() {
    let home = Home::new();
    home.run(&["pair", "Phone"]);
    assert!(home.run(&["pair"]).starts_with("Paired phone-2."));
    assert_eq!(home.json(&["pair"])["name"], "phone-3");
    assert_eq!(home.json(&["pair", "--app", "rokid"])["name"], "glasses");
    home.run(&["revoke", "phone-2"]);
    assert_eq!(home.json(&["pair"])["name"], "phone-2");
    assert!(home.fail(&["pair", "--replace"]).contains("NAME"));
}

#[test]
fn replacing_pairs_a_new_name_and_a_taken_name_gets_commands_that_work() {
    let home = Home::new();
    let name = "Jo's glasses";
    home.run(&["pair", name, "--app", "rokid", "--replace"]);
    let error = home.fail(&["pair", name, "--app", "rokid"]);
    for advised in error.split('`').skip(1).step_by(2) {
        let mut shell = home.command("/bin/sh");
        let output = shell.env("PATH", Home::program("")).args(["-c", advised]).output().unwrap();
        assert!(output.status.success(), "{advised}: {output:?}");
    }
    assert_eq!(listed(&home, "name"), json!([name, "glasses"]));
    assert_eq!(listed(&home, "app"), json!(["rokid", "rokid"]));
}

#[test]
fn names_in_any_script_are_taken_and_each_spelling_is_the_same_name() {
    let home = Home::new();
    let names = ["โทรศัพท์ที่บ้าน", "मेरा फ़ोन हिन्दी", "گوشی\u{200c}ام", "José"];
    for name in &names[..3] {
        home.run(&["pair", name]);
    }
    home.run(&["pair", "Jose\u{301}"]);
    assert_eq!(listed(&home, "name"), json!(names));
    assert!(home.fail(&["pair", "JOSÉ"]).contains("\"José\" is already paired"));
    assert!(home.fail(&["pair", names[0]]).contains(&format!("\"{}\" is already paired", names[0])));
    assert_eq!(home.json(&["notify", "Tea", "--device", "jose\u{301}"])["device"], "José");
    assert!(home.run(&["revoke", "jose\u{301}"]).contains("Revoked José"));

    for command in [&["pair"][..], &["revoke"], &["notify", "Tea", "--device"], &["push", "remove"], &["remote", "add"]]
    {
        let error = home.fail(&[command, &["हिन्दी?"]].concat());
        assert!(error.contains("\"हिन्दी?\""), "{error}");
    }
    for name in ["", " a", "-a", "\u{301}a", "a\u{202e}b", "\u{3164}", &format!("a{}", "\u{30d}".repeat(9))] {
        let error = home.fail(&["pair", "--", name]);
        assert!(error.contains("is no device name") && !error.contains("\\u{"), "{error}");
    }
}

#[test]
fn a_revoke_by_name_covers_every_spelling() {
    let home = Home::new();
    home.run(&["pair", "José"]);
    let file = home.data().join("devices.json");
    let whole = fs::read(&file).unwrap();
    fs::write(&file, "{").unwrap();
    fs::remove_file(home.data().join("devices.last-good.json")).unwrap();
    assert!(home.fail(&["revoke", "Jose\u{301}"]).contains("revoked for good"));
    fs::write(&file, whole).unwrap();
    assert_eq!(listed(&home, "name"), json!([]));
}

#[test]
fn replacing_keeps_a_host_that_was_given_unless_it_is_lost() {
    let home = Home::new();
    for (options, kept) in [
        (&["--host", "192.168.77.7", "--proxy-port", "5005"][..], "https://192.168.77.7:5005/"),
        (&["--host", "203.0.113.9"], "https://203.0.113.9:5001/"),
        (&["--host", "localhost"], "https://localhost:5001/"),
        (&["--host", "192.168.77.7"], "https://127.0.0.1:5001/"),
    ] {
        home.configure("host = \"127.0.0.1\"\nport = 5001");
        home.run(&[&["pair", "phone", "--replace"], options].concat());
        let url = home.json(&["pair", "phone", "--replace"])["url"].to_string();
        assert!(url.contains(kept), "{options:?}: {url}");
    }
}
