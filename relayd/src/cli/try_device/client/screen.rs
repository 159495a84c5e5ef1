//! Draws the sessions' tabs, the story, the card and the keys, from top to bottom.

use std::time::Instant;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::card::Card;
use super::controls::{Controls, Place};
use super::editor::Purpose;
use crate::cli::output::{BOLD, CAUTION, DIM, GOOD};
use crate::cli::send::HOW_IT_ARRIVES;
use crate::cli::try_device::layout::{self, clip, paint, paragraph};
use clv_core::protocol::RequestKind;
use clv_core::relay::State;

const FEWEST_COLUMNS: usize = 38;
const FEWEST_ROWS: usize = 10;
/// From this height, the editor has several rows and a card leaves some for the story.
const ROOMY: usize = 20;

pub fn frame(controls: &mut Controls, size @ (columns, rows): (usize, usize), now: Instant) -> Vec<String> {
    if columns < FEWEST_COLUMNS || rows < FEWEST_ROWS {
        controls.place(None, now);
        return layout::too_small(FEWEST_COLUMNS, FEWEST_ROWS);
    }
    let (width, spare) = (columns - 1, if rows >= ROOMY { 3 } else { 0 });
    let mut foot = match controls.editor.as_ref().map(|editor| (editor.purpose, editor.rows(spare.max(1), width))) {
        Some((purpose, typed)) => editor_rows(controls, purpose, typed, width),
        None => layout::keys(&keys(controls), width),
    };
    foot.insert(0, paint(CAUTION, &clip(&controls.remark, width)));
    let room = rows - 1 - foot.len();
    let card = card_rows(controls, room - spare, width);
    let story = story_rows(controls, room - card.len(), width);

    let is_answerable = !card.is_empty() && controls.editor.is_none();
    let place = |card: &mut Card| Place { prompt: card.prompt.id.clone(), step: card.step, row: story.len(), size };
    let place = controls.card().filter(|_| is_answerable).map(place);
    controls.place(place, now);
    [vec![tabs(controls, width)], story, card, foot].concat()
}

fn tabs(Controls { view, session, .. }: &Controls, width: usize) -> String {
    let in_words = |state| match state {
        State::Working => "working",
        State::Waiting => "waiting for you",
        State::NeedsTerminal => "needs the terminal",
        State::Idle => "idle",
    };
    let tabs: Vec<_> = view.sessions.iter().map(|it| (&*it.title, in_words(it.status.state))).collect();
    match view.sessions.iter().position(|it| it.id == *session) {
        Some(front) => layout::tabs(&tabs, front, width),
        None if !session.is_empty() => "This session has ended.".into(),
        None => layout::banner(),
    }
}

/// Exactly `room` rows.
fn story_rows(controls: &mut Controls, room: usize, width: usize) -> Vec<String> {
    let (view, session) = (&controls.view, &controls.session);
    let story = view.stories.get(session);
    let mut pinned = story.map(|story| story.todo_rows(room / 3, width)).unwrap_or_default();
    if let Some(notice) = view.session(session).and_then(|session| session.status.notice.as_ref()) {
        pinned.push(paint(CAUTION, &clip(&format!("Needs the terminal: {notice}"), width)));
    }
    let messages: Vec<_> = view.messages.iter().flat_map(|message| paragraph(GOOD, "» ", message, width)).collect();
    pinned.extend_from_slice(&messages[messages.len().saturating_sub(room.div_ceil(2))..]);
    pinned.truncate(room);
    controls.story_rows = room - pinned.len();
    let mut rows = match story {
        Some(story) => story.last_rows(controls.story_rows + controls.scrolled, width),
        None if view.sessions.is_empty() => paragraph(DIM, "", layout::NO_SESSIONS, width),
        None => Vec::new(),
    };
    controls.scrolled = rows.len().saturating_sub(controls.story_rows);
    rows.resize(controls.story_rows, String::new());
    [rows, pinned].concat()
}

/// At most `room` rows: the prompt between two rules, or nothing.
fn card_rows(controls: &mut Controls, room: usize, width: usize) -> Vec<String> {
    let view = &controls.view;
    let project = view.session(&controls.session).map(|session| session.project.clone()).unwrap_or_default();
    let position = view.cards.iter().position(|card| Some(&card.prompt.id) == controls.prompt.as_ref());
    let count = match (position, view.cards.len()) {
        (_, 0) | (Some(_), 1) => String::new(),
        (Some(position), open) => format!("{} of {open}", position + 1),
        (None, 1) => return vec![rule(CAUTION, "1 prompt is waiting", "", width)],
        (None, open) => return vec![rule(CAUTION, &format!("{open} prompts are waiting"), "", width)],
    };
    let Some(card) = controls.card().filter(|_| room > 2) else { return Vec::new() };
    let length = card.measure(width);
    let mut rows = vec![rule(BOLD, &heading(card, &project), &count, width)];
    rows.extend_from_slice(card.show(room - 2));
    let (first, last) = (card.window.start + 1, card.window.end);
    rows.push(match card.window.len() == length {
        true => rule(DIM, "", "", width),
        false if card.is_read() => rule(DIM, "↑↓ scroll", &format!("{first}-{last} of {length}"), width),
        false => rule(CAUTION, "↓ read on", &format!("{first}-{last} of {length}"), width),
    });
    rows
}

fn heading(card: &Card, project: &str) -> String {
    let label = match card.questions().len() {
        0 | 1 => card.label().into(),
        count => format!("Question {}/{count}", card.step + 1),
    };
    let agent = card.prompt.agent.as_ref().map(|agent| format!("agent {agent}")).unwrap_or_default();
    let parts = [&*label, project, &agent, card.question().map_or("", |question| &question.header)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// A line across the screen, with words at either end.
fn rule(style: Style, left: &str, right: &str, width: usize) -> String {
    let spaced = |words: &str| if words.is_empty() { String::new() } else { format!(" {words} ") };
    let right = spaced(right);
    let left = spaced(&clip(left, width.saturating_sub(right.width() + 4)));
    let line = "─".repeat(width.saturating_sub(left.width() + right.width() + 1));
    [paint(DIM, "─"), paint(style, &left), paint(DIM, &line), paint(style, &right)].concat()
}

fn editor_rows(controls: &mut Controls, purpose: Purpose, typed: Vec<String>, width: usize) -> Vec<String> {
    let is_plan = controls.card().is_some_and(|card| card.prompt.kind == RequestKind::Plan);
    let (title, enter) = match purpose {
        Purpose::FollowUp => (format!("Message to {}", controls.view.title(&controls.session)), "send"),
        Purpose::Reason if is_plan => ("What should change?".into(), "send back"),
        Purpose::Reason => ("Your reason, for the model to read".into(), "deny"),
        Purpose::OwnAnswer => ("Your own answer".into(), "done"),
    };
    let caveat = if purpose == Purpose::FollowUp { paragraph(DIM, "", HOW_IT_ARRIVES, width) } else { Vec::new() };
    let keys = layout::keys(&[("Enter", enter), ("Esc", "cancel")], width);
    [vec![paint(BOLD, &clip(&title, width))], caveat, typed, keys].concat()
}

fn keys(controls: &mut Controls) -> Vec<(&'static str, &'static str)> {
    let (sessions, prompts) = (controls.view.sessions.len(), controls.view.cards.len());
    let mut keys = Vec::new();
    if let Some(card) = controls.card() {
        keys = match card.prompt.kind {
            _ if card.is_truncated() => vec![("r", "reason")],
            RequestKind::Question => {
                vec![("1-9", "choose"), ("Enter", if card.is_at_last_question() { "send" } else { "next" })]
            }
            RequestKind::Plan => vec![("y", "approve"), ("1-4", "mode"), ("r", "feedback")],
            RequestKind::Form => Vec::new(),
            _ if card.rules().is_empty() => vec![("y", "allow"), ("r", "deny with reason")],
            _ => vec![("y", "allow"), ("a", "always"), ("r", "deny with reason")],
        };
        keys.extend((card.step > 0).then_some(("←", "back")));
        keys.extend([("n", "deny"), ("s", "deny and stop"), ("t", "terminal"), ("Esc", "later")]);
        keys.extend(card.question().is_none().then_some(("Enter", "message")));
        keys.extend((sessions > 1 || prompts > 1).then_some(("Tab", "next")));
    } else if sessions > 0 {
        keys.extend([("Enter", "write a message"), ("↑↓", "scroll")]);
        keys.extend(
            (sessions > 1 || prompts > 0).then_some(("Tab", if prompts > 0 { "next" } else { "next session" })),
        );
    }
    keys.push(("q", "quit"));
    keys
}
