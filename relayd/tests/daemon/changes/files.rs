//! What is listed of each kind of file.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{rows, session};

#[test]
fn what_is_not_committed_comes_with_counts_and_hunks() {
    let mut live = session(&[("cart.py", "a\nb\n"), ("old", "x\n"), ("same", "\0"), (".gitignore", "*.log\n")]);
    assert_eq!(live.changes()["files"], json!([]));
    live.write("cart.py", "a\nc\u{202e}\u{1b}\n");
    live.write("same", "\0");
    live.write("staged", "one\r\n");
    live.git(&["add", "staged"]);
    live.write("src/new.py", b"1\n\xff");
    fs::remove_file(live.claude.project.join("old")).unwrap();
    live.write(".git/info/exclude", "local\n");
    live.write("../.config/git/ignore", "mine\n");
    for ignored in ["run.log", "local", "mine"] {
        live.write(ignored, "noise\n");
    }

    let reply = live.changes();
    assert_eq!(
        rows(&reply),
        ["cart.py changed +1 -1", "old deleted +0 -1", "src/new.py new +2 -0", "staged new +1 -0"]
    );
    let diffs = [
        "@@ -1,2 +1,2 @@\n a\n-b\n+c<U+202E><U+001B>\n",
        "@@ -1 +0,0 @@\n-x\n",
        "@@ -0,0 +1,2 @@\n+1\n+<0xFF>\n\\ No newline at end of file\n",
        "@@ -0,0 +1 @@\n+one\n",
    ];
    for (file, diff) in reply["files"].as_array().unwrap().iter().zip(diffs) {
        assert_eq!(file["diff"], diff);
        assert_eq!(live.diff_of(file["path"].as_str().unwrap()), diff);
    }
    for unlisted in ["run.log", "same", ".git/config", "../.config/git/ignore", "src", "*", "/etc/passwd", ""] {
        assert_eq!(live.changes_with(json!({"file": unlisted}))["files"], json!([]), "{unlisted}");
    }
}

#[test]
fn binary_huge_link_and_submodule_are_only_named() {
    let mut live =
        session(&[("forced", "a\n"), ("grown", "a\n"), ("image", "\0"), (".gitattributes", "forced diff\n")]);
    for binary in ["forced", "image", "new-image"] {
        live.write(binary, "\0content");
    }
    for huge in ["grown", "new-huge"] {
        fs::File::create(live.claude.project.join(huge)).unwrap().set_len(9 << 20).unwrap();
    }
    live.write("long", format!("{}\n", "content".repeat(200_000)));
    for link in ["link", "new-link"] {
        symlink("content", live.claude.project.join(link)).unwrap();
    }
    live.git(&["add", "link"]);
    live.git(&["init", "nested"]);
    live.write("nested/inner", "content\n");

    let reply = live.changes();
    let expected = [
        "forced changed +1 -1 binary",
        "grown changed +0 -0 huge",
        "image changed +0 -0 binary",
        "link new +0 -0 link",
        "long new +1 -0",
        "nested new +0 -0 submodule",
        "new-huge new +0 -0 huge",
        "new-image new +0 -0 binary",
        "new-link new +0 -0 link",
    ];
    assert_eq!(rows(&reply), expected);
    assert_eq!(rows(&live.changes_with(json!({"file": "long"}))), ["long new +1 -0 huge"]);
    assert_eq!(rows(&live.changes_with(json!({"file": "forced"}))), expected[..1]);
    assert!(!json!(live.client.received).to_string().contains("content"));
}

#[test]
fn each_odd_name_has_its_own_diff() {
    let mut names: Vec<(&[u8], &str)> = vec![
        (b"a b", "a b"),
        (b"a\nb", "a↵b"),
        ("a↵b".as_bytes(), "a<U+21B5>b"),
        (b"a<U+21B5>b", "a<U+003C>U+21B5>b"),
        (b"--output=x", "--output=x"),
        (b":(exclude)a b", ":(exclude)a b"),
        (b"*", "*"),
        (b"\"\\\t\x01", "\"\\⇥<U+0001>"),
        ("é\u{202e}".as_bytes(), "é<U+202E>"),
    ];
    if cfg!(target_os = "linux") {
        names.push((b"caf\xe9", "caf<0xE9>"));
    }
    let mut live = session(&[]);
    for round in ["new", "tracked"] {
        for (number, (name, _)) in names.iter().enumerate() {
            live.write(OsStr::from_bytes(name), format!("diff --git a b a b\n{round} {number}\n"));
        }
        let reply = live.changes();
        for (number, (_, shown)) in names.iter().enumerate() {
            let diff = live.diff_of(shown);
            assert!(diff.ends_with(&format!("+{round} {number}\n")), "{shown}: {diff}");
            let listed = reply["files"].as_array().unwrap().iter().find(|file| file["path"] == *shown);
            assert_eq!(listed.unwrap()["diff"], diff);
        }
        live.commit();
    }
}

#[test]
fn thousands_of_files_make_a_bounded_reply() {
    let mut live = session(&[("z-edited", "a\n"), ("z-large", "")]);
    live.write("z-edited", "b\n");
    live.write("z-large", "line\n".repeat(10_000));
    (0..2100).for_each(|number| live.write(format!("made/{number}"), "A line of some length\n".repeat(5)));

    let reply = live.changes();
    let files = reply["files"].as_array().unwrap();
    assert_eq!((files.len(), &reply["remark"]), (2000, &json!("102 more files are not listed.")));
    let bytes: usize = files.iter().filter_map(|file| file["diff"].as_str()).map(str::len).sum();
    assert!((60_000..=64 << 10).contains(&bytes), "{bytes}");
    assert!(files[1998]["diff"].is_string() && files[1999]["diff"].is_null());
    assert_eq!(live.diff_of("z-large").lines().count(), 10_001);
}
