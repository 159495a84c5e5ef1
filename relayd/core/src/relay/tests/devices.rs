//! A device's answer reaches the prompt that it was meant for, and no other.

use std::time::Instant;

use super::samples::READING_TIME;
use super::samples::{prompt, run};
use super::world::{Fate, World};
use crate::relay::*;

fn press(world: &mut World, button: Button) {
    world.wait(READING_TIME);
    world.press(0, &world.card(0).unwrap(), button);
    world.wait(READING_TIME);
}

#[test]
fn a_phone_decides_or_passes_the_prompt_that_it_names() {
    let allow = Answer::ALLOW;
    for (answer, fate) in [
        (allow, Fate::Decided(Decision::Allow)),
        (Answer::Deny { message: None, stop: true }, Fate::Decided(Decision::Deny { message: None, stop: true })),
        (Answer::Pass, Fate::Passed),
    ] {
        let mut world = World::new();
        world.toggle_phone();
        let prompts = [(); 2].map(|()| world.ask("s", None, Dialog::Shown, 1, 0));
        world.answer(&prompts[1], answer);
        assert_eq!(prompts.map(|prompt| world.fate(&prompt)), [Fate::Held, fate]);
    }
}

#[test]
fn glasses_pass_only_the_question_that_they_turn_down() {
    let mut world = World::new();
    world.join(0);
    let prompts = [world.ask_question(), world.ask("s", None, Dialog::Shown, 1, 0)];
    press(&mut world, Button::Deny);
    assert_eq!(prompts.map(|prompt| world.fate(&prompt)), [Fate::Passed, Fate::Held]);
}

#[test]
fn an_allow_only_dismisses_what_is_too_long() {
    let mut world = World::new();
    world.join(0);
    let prompt = world.ask("s", None, Dialog::Shown, 200, 0);
    assert!(world.card(0).unwrap().text.starts_with("Prompt too long"));
    press(&mut world, Button::Allow);
    let next = world.ask("s", None, Dialog::Shown, 1, 0);
    assert_eq!((world.fate(&prompt), world.card(0).unwrap().id), (Fate::Held, next));
}

#[test]
fn a_card_that_was_answered_too_soon_comes_back_by_itself() {
    let mut world = World::new();
    world.join(0);
    let prompt = world.ask("s", None, Dialog::Shown, 1, 0);
    world.press(0, &world.card(0).unwrap(), Button::Allow);
    press(&mut world, Button::Deny);
    assert_eq!(world.fate(&prompt), Fate::Decided(Decision::DENY));
}

#[test]
fn after_a_break_a_prompt_starts_over() {
    let mut world = World::new();
    world.join(0);
    let prompt = world.ask("s", None, Dialog::Shown, 40, 0);
    press(&mut world, Button::Allow);
    world.join(0);
    assert_eq!(world.card(0).unwrap().id, prompt);
}

#[test]
fn a_prompt_names_its_project_and_where_that_is_shared_its_session() {
    let (mut relay, now) = (Relay::default(), Instant::now());
    let mut asked_by = |id: &str, project: &str| {
        let description = super::samples::description("Task", project);
        relay.handle(Event::Session(id.into(), SessionEvent::Described(description)), now);
        Prompt { session: id.into(), ..prompt(run("ls", Vec::new())) }.asked_by(&relay.sessions())
    };
    assert_eq!([asked_by("1", "app"), asked_by("2", "shop"), asked_by("3", "app")], ["app", "shop", "app, Task 3"]);
}

#[test]
fn a_batch_of_changes_sends_the_list_once_and_before_news_of_a_new_session() {
    let (mut relay, now) = (Relay::default(), Instant::now());
    let joined = DeviceEvent::JoinedScrolling { device: "phone".into(), resume_after: None };
    relay.handle_all([Event::Paired(vec!["phone".into()]), Event::Device(LinkId(1), joined)], now);
    let mut sent = |events: Vec<(&str, SessionEvent)>| -> Vec<String> {
        let effects = relay.handle_all(events.into_iter().map(|(id, event)| Event::Session(id.into(), event)), now);
        let describe = |effect| match effect {
            Effect::Send(_, Update::Sessions(list)) => Some(list.iter().map(|session| &*session.id).collect()),
            Effect::Send(_, Update::Entry(_)) => Some("entry".into()),
            _ => None,
        };
        effects.into_iter().filter_map(describe).collect()
    };
    let described = |id| (id, SessionEvent::Described(super::samples::description("app", "app")));
    assert_eq!(sent(["c", "a", "b"].map(described).into()), ["cab"]);
    assert_eq!(sent(vec![described("d"), ("d", SessionEvent::Entry(Entry::Todos(Vec::new())))]), ["cabd", "entry"]);
    assert_eq!(sent(["a", "b", "c"].map(|id| (id, SessionEvent::Hidden)).into()), ["d"]);
}
