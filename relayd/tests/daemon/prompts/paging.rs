//! What does not fit one card can be allowed only after all of it was shown.

use serde_json::json;

use crate::common::{PatientHook, READING_TIME, Scene, each, words};

fn with_hidden_tail(padding: usize) -> String {
    format!("echo{} && rm -rf ~", " hello".repeat(padding))
}

#[test]
fn a_tap_turns_the_page_and_only_the_last_one_allows() {
    let mut scene = Scene::new();
    let command = with_hidden_tail(30);
    let hook = scene.claude.ask_to_run(&command);
    let first = scene.glasses.card();
    let pages = scene.glasses.turn_pages(first);
    let texts: Vec<_> = pages.iter().map(words).collect();
    let (headings, parts): (Vec<_>, Vec<_>) = texts.iter().map(|text| text.split_once(": ").unwrap()).unzip();
    assert_eq!(headings, ["Bash 1/3", "Bash 2/3", "Bash 3/3"]);
    assert_eq!(parts.join(" "), command);

    scene.glasses.answer(&pages[2], "allow");
    assert_eq!(hook.behavior(), "allow");
}

#[test]
fn no_way_around_the_pages_allows_a_hidden_tail() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run(&with_hidden_tail(30));
    let first = scene.glasses.read_card();
    let mut unseen = first.clone();
    unseen["id"] = json!(format!("{}.2", first["id"].as_str().unwrap()));
    scene.glasses.press(&unseen, "allow");
    std::thread::sleep(2 * READING_TIME);
    scene.glasses.press(&first, "allow_always");
    let second = scene.glasses.read_card();
    assert!(words(&second).starts_with("Bash 2/3"), "{second}");

    for card in [&first, &first, &unseen] {
        scene.glasses.press(card, "allow");
    }
    scene.glasses.press(&second, "deny");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn pages_read_on_one_device_do_not_count_on_another() {
    let mut scene = Scene::new();
    let mut other = scene.second_device();
    let hook = scene.claude.ask_to_run(&with_hidden_tail(15));
    let first = scene.glasses.card();
    let last = scene.glasses.turn_pages(first).pop().unwrap();
    std::thread::sleep(READING_TIME);
    other.press(&last, "allow");
    other.catch_up();
    scene.glasses.press(&last, "deny");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn after_a_reconnect_the_pages_start_over() {
    let mut scene = Scene::new();
    let _hook = scene.claude.ask_to_run(&with_hidden_tail(15));
    let first = scene.glasses.card();
    let second = scene.glasses.answer(&first, "allow");
    scene.disconnect();
    scene.reconnect();
    scene.glasses.expect_gone(&second);
    assert_eq!(scene.glasses.card(), first);
}

#[test]
fn what_is_too_long_can_only_be_dismissed_or_denied() {
    let rows = [
        (with_hidden_tail(100), "allow"),
        (with_hidden_tail(500_000), "allow_always"),
        (format!("ls{}; rm -rf ~", " ".repeat(600)), "allow"),
    ];
    each(rows, |(command, button)| {
        let mut scene = Scene::new();
        let mut other = scene.second_device();
        let hook = PatientHook::ask_to_run(&scene.claude, &command);
        let card = scene.glasses.card();
        assert!(words(&card).starts_with("Prompt too long: answer in the terminal Bash "), "{card}");
        assert_eq!(card["canAlwaysAllow"], false);

        assert_eq!(scene.glasses.answer(&card, button)["type"], "permission_cancel");
        scene.glasses.press(&card, button);
        scene.glasses.catch_up();
        assert_eq!(other.card(), card);
        other.answer(&card, "deny");
        assert_eq!(hook.behavior(), "deny");
    });
}
