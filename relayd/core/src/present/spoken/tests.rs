use super::*;
use crate::present::samples::{plan, question, request, run};

fn put(ask: &Ask, medium: Medium, has_buttons: bool) -> Presentation {
    present(request(ask), medium, has_buttons)
}

#[test]
fn a_prompt_says_who_wants_what() {
    for (ask, medium, text) in [
        (run("git push", ""), Medium::ITS_VOICE, "app wants to run: git push"),
        (run("a|b", ""), Medium::ITS_VOICE, "app wants to run: a|b\nThat is: a pipe b"),
        (run("rm ..", ""), Medium::ITS_VOICE, "app wants to run: rm ..\nThat is: rm, space, dot dot"),
        (run("a|b", ""), Medium::screen(99), "app wants to run: a|b"),
        (run("ls\n\u{202e}x", ""), Medium::screen(99), "app wants to run: ls↵<U+202E>x"),
        (plan("Add it.\n\nTest it."), Medium::ITS_VOICE, "app wants to approve the plan: Add it. Test it."),
    ] {
        let presented = put(&ask, medium, false);
        assert_eq!(presented.pages, [format!("{text}\nAllow or deny?")]);
        assert!(presented.may_allow && presented.always == Always::NotOffered);
    }
}

#[test]
fn only_what_fits_is_whole() {
    for (command, rule, medium, expected) in [
        ("x".repeat(300), "x", Medium::ITS_VOICE, (true, false)),
        ("x".repeat(301), "x", Medium::ITS_VOICE, (false, false)),
        ("x".repeat(301), "x", Medium::screen(4000), (false, false)),
        ("\0".repeat(40), "x", Medium::screen(4000), (false, false)),
        ("é".repeat(82), "x", Medium::screen(100), (true, false)),
        ("é".repeat(83), "x", Medium::screen(100), (false, false)),
        ("x".repeat(72), "x", Medium::screen(100), (true, true)),
        ("x".repeat(72), "xy", Medium::screen(100), (true, false)),
        ("|".repeat(100), "x", Medium::OUR_VOICE, (false, false)),
    ] {
        let presented = put(&run(&command, rule), medium, true);
        assert_eq!((presented.may_allow, presented.always == Always::BesideCall), expected, "{command} on {medium:?}");
        assert_eq!(presented.pages[0].starts_with("Too long"), !presented.may_allow);
    }
}

#[test]
fn a_question_is_whole_only_with_all_its_options() {
    let ask = Ask::Questions(vec![question("Drink?", &["Tea", "Coffee"])]);
    let text = "app asks: Drink? 1: Tea. 2: Coffee. Which one?";
    assert_eq!(put(&ask, Medium::screen(text.len()), false).pages, [text]);
    let aloud = "app asks: Drink? 1: Tea. 2: Coffee. What is your answer?";
    assert_eq!(put(&ask, Medium::OUR_VOICE, false).speech.unwrap(), aloud);
    assert!(!put(&ask, Medium::screen(text.len() - 1), false).may_allow);
}

#[test]
fn a_preface_never_pushes_a_prompt_off_the_screen() {
    for (medium, text) in [(Medium::screen(7), "So. Run"), (Medium::screen(6), "Run"), (Medium::ITS_VOICE, "So. Run")] {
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
        ("    go  on", "4 spaces, go, 2 spaces, on"),
        ("rm Build isOK", "rm, capital Build, is capitals OK"),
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
    let aloud = |ask| put(&ask, Medium::OUR_VOICE, false).speech.unwrap();
    assert_eq!(aloud(run("rm *", "")), "app wants to run: rm, space, star. What is your answer?");
    assert_eq!(aloud(plan("Add it")), "app wants to approve the plan: Add it. What is your answer?");
}

#[test]
fn the_closing_question_needs_its_room_too() {
    let room = "app wants to run: ls\nAllow or deny?".len();
    let is_whole = |room| put(&run("ls", ""), Medium::screen(room), false).may_allow;
    assert!(is_whole(room) && !is_whole(room - 1));
}

#[test]
fn a_rule_gets_a_card_of_its_own_only_where_it_needs_one_and_fits_there() {
    let always = |length, has_buttons| put(&run("ls", &"x".repeat(length)), Medium::screen(40), has_buttons).always;
    assert_eq!(always(26, true), Always::OnOwnPages(vec![format!("Always allow {}?", "x".repeat(26))]));
    let others = [always(27, true), always(1, true), always(26, false)];
    assert_eq!(others, [Always::NotOffered, Always::BesideCall, Always::NotOffered]);
}

#[test]
fn beside_a_screen_a_question_is_read_whole_or_not_at_all() {
    let ask = Ask::Questions(vec![question(&"x".repeat(400), &[]), question(&"y".repeat(600), &[])]);
    let spoken = beside_screen(request(&ask));
    assert!(spoken.starts_with("app asks: xxx") && spoken.ends_with("\nThere is a long question on the screen."));
}
