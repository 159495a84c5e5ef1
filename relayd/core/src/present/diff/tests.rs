use std::collections::HashMap;

use super::*;

fn shown(change: Change) -> String {
    change.flags().map(|flag| format!("[{flag}] ")).collect::<String>() + &change.text()
}

#[test]
fn line_endings_and_white_space_are_visible() {
    for (old, new, expected) in [
        ("a\nb", "a\nc", " a\n-b\n+c\n"),
        ("a", "a\nb", " a\n+b\n"),
        ("# admins only\n", "# admins only", "[joins the next line] -# admins only↵\n+# admins only\n"),
        (" TODO", "", "[may join the next line] - TODO\n"),
        ("a\nb\n", "c\nb\n", "-a\n+c\n b↵\n"),
        ("a\r\nb", "a\nb", "-a<U+000D>\n+a\n b\n"),
        ("a\r\nb", "c\r\nb", "[CRLF] -a\n+c\n b\n"),
        ("a \\", "a \\ ", "-a \\\n+a \\␣\n"),
        ("\tgo on", "  go on", "-⇥go on\n+␣␣go on\n"),
        ("rm /a", "rm / a", "-rm␣/a\n+rm␣/␣a\n"),
        ("\ta", "\tb ↵<U+0>", "-\ta\n+\tb <U+21B5><U+003C>U+0>\n"),
    ] {
        assert_eq!(shown(Change::Part { old, new }), expected);
    }
    assert_eq!(shown(Change::WholeFile("a\n")), "+a\n");
    assert_eq!(shown(Change::WholeFile("a")), "+a\n (no final line break)\n");
}

#[test]
fn what_is_shown_determines_the_change() {
    let pieces = ["a", "a", " ", "\t", "\n", "\n", "\r\n", "\r", "↵", "␣", "⇥", "<U+000D>", "\u{200b}", "-"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut side = || (0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()).collect::<String>();
    let (mut edits, mut writes) = (HashMap::new(), HashMap::new());
    for _ in 0..30_000 {
        let (old, new) = (side(), side());
        let text = shown(Change::Part { old: &old, new: &new });
        assert_eq!(old != new, text.lines().any(|line| !line.trim_start_matches("[CRLF] ").starts_with(' ')), "{text}");
        let changed = text.lines().filter(|line| line.starts_with(['-', '+']));
        assert!(changed.clone().all(|line| !line.ends_with(BLANKS)), "{text}");
        let change = (old, new.clone());
        assert_eq!(*edits.entry(text).or_insert(change.clone()), change);
        assert_eq!(*writes.entry(shown(Change::WholeFile(&new))).or_insert(new.clone()), new);
    }
}

#[test]
fn past_the_limit_all_lines_go_and_come() {
    let removed = |old, new| {
        let text = Change::Part { old: &"a\n".repeat(old), new: &"a\n".repeat(new) }.text();
        text.lines().filter(|line| line.starts_with('-')).count()
    };
    assert_eq!([removed(999, 1001), removed(1000, 1001)], [0, 1000]);
}
