use super::*;
use crate::present::{Choice, Grant, Lasting, ToolCall};

fn run(command: &str, rule: &str) -> Ask {
    let action = Action::Run { command: command.into(), unsandboxed: false, background: false };
    let call = ToolCall { tool: "Bash".into(), action, arguments: Vec::new(), reason: Some("Harmless".into()) };
    Ask::Permission { call, always: vec![Grant::Rule(rule.into(), Lasting::Project)] }
}

#[test]
fn a_prompt_says_who_wants_what() {
    for (ask, medium, text) in [
        (run("git push", ""), Medium::OwnVoice, "app wants to run: git push"),
        (run("a|b", ""), Medium::OwnVoice, "app wants to run: a|b\nThat is: a pipe b"),
        (run("a|b", ""), Medium::Screen(99), "app wants to run: a|b"),
        (run("ls\n\u{202e}x", ""), Medium::Screen(99), "app wants to run: ls↵<U+202E>x"),
        (Ask::Plan("Add it.\n\nTest it.".into()), Medium::OwnVoice, "app wants to approve the plan: Add it. Test it."),
    ] {
        let wording = prompt(&ask, "app", 0, medium, false);
        assert_eq!(wording.utterance.text, format!("{text}\nAllow or deny?"));
        assert!(wording.is_whole && !wording.shows_always);
    }
}

#[test]
fn only_what_fits_is_whole() {
    for (command, rule, medium, expected) in [
        ("x".repeat(300), "x", Medium::OwnVoice, (true, false)),
        ("x".repeat(301), "x", Medium::OwnVoice, (false, false)),
        ("x".repeat(301), "x", Medium::Screen(4000), (false, false)),
        ("\0".repeat(40), "x", Medium::Screen(4000), (false, false)),
        ("é".repeat(82), "x", Medium::Screen(100), (true, false)),
        ("é".repeat(83), "x", Medium::Screen(100), (false, false)),
        ("x".repeat(72), "x", Medium::Screen(100), (true, true)),
        ("x".repeat(72), "xy", Medium::Screen(100), (true, false)),
        ("|".repeat(100), "x", Medium::OurVoice, (false, false)),
    ] {
        let wording = prompt(&run(&command, rule), "app", 0, medium, true);
        assert_eq!((wording.is_whole, wording.shows_always), expected, "{command} on {medium:?}");
        assert_eq!(wording.utterance.text.starts_with("Too long"), !wording.is_whole);
    }
}

#[test]
fn a_question_is_whole_only_with_all_its_options() {
    let options = ["Tea", "Coffee"].map(|label| Choice { label: label.into(), description: String::new() }).into();
    let ask = Ask::Questions(vec![Question { text: "Drink?".into(), header: String::new(), multiple: false, options }]);
    let text = "app asks: Drink? 1: Tea. 2: Coffee. Which one?";
    assert_eq!(prompt(&ask, "app", 0, Medium::Screen(text.len()), false).utterance.text, text);
    let aloud = "app asks: Drink? 1: Tea. 2: Coffee. What is your answer?";
    assert_eq!(prompt(&ask, "app", 0, Medium::OurVoice, false).utterance.aloud(), aloud);
    assert!(!prompt(&ask, "app", 0, Medium::Screen(text.len() - 1), false).is_whole);
}

#[test]
fn a_preface_never_pushes_a_prompt_off_the_screen() {
    for (medium, text) in [(Medium::Screen(7), "So. Run"), (Medium::Screen(6), "Run"), (Medium::OwnVoice, "So. Run")] {
        let mut utterance = Utterance::from("Run");
        utterance.begin_with("So. ", medium);
        assert_eq!(utterance.text, text);
    }
}

#[test]
fn spelling_loses_nothing() {
    for (command, spoken) in [
        ("rm -rf /tmp", "rm, dash r f, space, slash tmp"),
        ("rm -rf / tmp", "rm, dash r f, space, slash, space, tmp"),
        ("ls -R", "ls, dash capital R"),
        ("rsync -aP2 -I/x", "rsync, dash a, capital P 2, dash capital I slash x"),
        ("git push --force", "git, push, dash dash force"),
        ("a&&b>c", "a ampersand ampersand b greater than c"),
        ("с", "unicode 441"),
    ] {
        assert_eq!(spell(command), spoken);
    }
}

#[test]
fn a_reply_is_plain_safe_and_short() {
    for (markdown, limit, plain) in [
        ("# Done\n\nSee **[it](https://example.com)** in `a_b.rs`.", 99, "Done\nSee it in a_b.rs."),
        ("1. Tea\n   - green\n2. Coffee", 99, "1. Tea\ngreen\n2. Coffee"),
        ("- Run\n  ```\n  ls\n  ```", 99, "Run\nls"),
        ("a&#27;b", 99, "a<U+001B>b"),
        ("One sentence here. Another one.", 25, "One sentence here…"),
        ("ééééé", 5, "ééééé"),
        ("éééééé", 5, "éééé…"),
        ("---", 5, ""),
    ] {
        assert_eq!(reply(markdown, limit), plain);
    }
}

#[test]
fn our_voice_spells_a_command_and_reads_a_plan() {
    let aloud = |ask| prompt(&ask, "app", 0, Medium::OurVoice, false).utterance.aloud().to_owned();
    assert_eq!(aloud(run("rm *", "")), "app wants to run: rm, space, star. What is your answer?");
    assert_eq!(aloud(Ask::Plan("Add it".into())), "app wants to approve the plan: Add it. What is your answer?");
}

#[test]
fn the_closing_question_needs_its_room_too() {
    let room = "app wants to run: ls\nAllow or deny?".len();
    let is_whole = |room| prompt(&run("ls", ""), "app", 0, Medium::Screen(room), false).is_whole;
    assert!(is_whole(room) && !is_whole(room - 1));
}

#[test]
fn a_rule_gets_a_card_of_its_own_only_where_it_needs_one_and_fits_there() {
    let card = |length, has_buttons| {
        prompt(&run("ls", &"x".repeat(length)), "app", 0, Medium::Screen(40), has_buttons).always_card
    };
    assert_eq!(card(26, true), Some(format!("Always allow {}?", "x".repeat(26))));
    assert_eq!([card(27, true), card(1, true), card(26, false)], [None, None, None]);
}

#[test]
fn beside_a_screen_a_question_is_read_whole_or_not_at_all() {
    let question = |text: &str| Question { text: text.into(), header: String::new(), multiple: false, options: vec![] };
    let spoken = beside_screen(&Ask::Questions(vec![question(&"x".repeat(400)), question(&"y".repeat(600))]), "app");
    assert!(spoken.starts_with("app asks: xxx") && spoken.ends_with("\nThere is a long question on the screen."));
}
