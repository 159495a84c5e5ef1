//! Transcripts as files: late, replaced, broken and huge, and left alone when nobody watches.

use std::fs::{self, File};

use serde_json::json;

use crate::common::{Live, line};

/// Adds a line of zero bytes that takes no room on disk.
fn append_hole(live: &Live, length: u64) {
    let file = File::options().write(true).open(live.claude.transcript()).unwrap();
    file.set_len(file.metadata().unwrap().len() + length).unwrap();
    live.claude.append("\n");
}

#[test]
fn a_file_may_appear_late_with_its_folders() {
    let mut live = Live::before_the_session();
    live.start_session();
    live.claude.append_line(line::user("Hello"));
    live.client.expect("user_message");
    live.claude.submit("Hello");
    assert_eq!(live.story(), ["> Hello"]);
}

#[test]
fn a_replaced_or_shortened_file_tells_only_what_is_new() {
    let mut live = Live::new();
    live.claude.write_messages(0..2);
    live.story();
    let (path, next) = (live.claude.transcript(), live.home.path().join("next"));
    fs::write(&next, format!("{}{}\n", fs::read_to_string(&path).unwrap(), line::text("Replaced"))).unwrap();
    fs::rename(next, &path).unwrap();
    live.story();
    fs::write(&path, format!("{}\n", line::text("Shortened"))).unwrap();
    assert_eq!(live.story(), ["Message 0", "Message 1", "Replaced", "Shortened"]);
}

#[test]
fn a_character_may_be_split_across_writes() {
    let mut live = Live::new();
    let text = format!("{}\n{}\n", line::text("First"), line::text("界"));
    let (start, rest) = text.as_bytes().split_at(text.find('界').unwrap() + 1);
    live.claude.append(start);
    live.client.expect("assistant_delta");
    live.claude.append(rest);
    assert_eq!(live.story(), ["First", "界"]);
}

#[test]
fn unknown_and_broken_lines_are_skipped() {
    let mut live = Live::new();
    live.claude.append(format!("\u{feff}{}\r\n", line::text("Before")));
    live.claude.append(b"\n{\"type\":\"assistant\",\"mess\n\xff\xfe\n[]\n{\"type\":7}\n");
    live.claude.append("[".repeat(100_000) + "\n");
    live.claude.append_line(json!({"type": "hologram", "message": {"content": "Unknown"}}));
    live.claude.append_line(json!({"type": "assistant", "message": {"content": 7}}));
    live.claude.append_line(line::text("After"));
    assert_eq!(live.story(), ["Before", "After"]);
}

#[test]
fn approval_works_where_the_transcript_is_no_file() {
    let mut live = Live::before_the_session();
    fs::create_dir_all(live.claude.transcript()).unwrap();
    let hook = live.claude.ask_to_run("make");
    let prompt = live.client.card();
    live.client.press(&prompt, "allow");
    assert_eq!(hook.behavior(), "allow");
}

#[test]
fn a_line_of_100_mb_is_skipped_in_little_memory() {
    let mut live = Live::new();
    live.claude.append_line(line::text("Before"));
    live.client.expect("assistant_delta");
    append_hole(&live, 100 << 20);
    live.claude.append_line(line::text("After"));
    assert_eq!(live.story(), ["Before", "After"]);
    #[cfg(target_os = "linux")]
    assert!(live.daemon.figure("status", "VmHWM:") < 64 << 10);
}

#[test]
fn a_file_of_200_mb_is_read_from_its_end() {
    let mut live = Live::before_the_session();
    live.claude.write_messages(0..5);
    append_hole(&live, 200 << 20);
    let texts = live.claude.write_messages(5..40);
    let _hook = live.claude.ask_to_run("make");
    live.client.card();
    live.client.expect("assistant_delta");
    assert_eq!(live.story()[1..], texts[15..]);
    assert_eq!(live.story()[0], "[gap]");
    #[cfg(target_os = "linux")]
    assert!(live.daemon.figure("io", "rchar:") < 4 << 20);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::common::eventually;

    fn is_watching(live: &Live) -> bool {
        let files = fs::read_dir(format!("/proc/{}/fdinfo", live.daemon.process.id())).unwrap();
        let all: String = files.flatten().filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
        let folder = format!(" ino:{:x} ", live.claude.transcript().with_file_name("").metadata().unwrap().ino());
        all.lines().any(|line| line.starts_with("inotify wd:") && line.contains(&folder))
    }

    #[test]
    fn no_transcript_is_watched_or_read_while_no_device_is_connected() {
        let mut live = Live::new();
        live.story();
        assert!(is_watching(&live));
        live.disconnect();
        eventually("the watches to go", || (!is_watching(&live)).then_some(()));

        let read_before = live.daemon.figure("io", "rchar:");
        live.claude.append_line(line::result("c", &"x".repeat(500_000), false));
        live.claude.turn("Hello", "Hi");
        live.home.json(&["status"]);
        assert!(!is_watching(&live) && live.daemon.figure("io", "rchar:") - read_before < 100_000);

        live.reconnect();
        assert_eq!(live.story(), ["> Hello", "Hi", "[turn]"]);
    }
}
