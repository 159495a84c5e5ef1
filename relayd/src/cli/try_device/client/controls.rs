//! What keys do. No I/O and no clock.
//!
//! A letter is a command only when it stands alone. With another close behind it, it was the start of a
//! word, and both go into a message that is not sent until Enter.

use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::KeyCode;

use super::card::Card;
use super::editor::{Editor, Purpose};
use super::view::View;
use crate::cli::try_device::device::{Device, News, READING_TIME, TOO_QUICK};
use crate::cli::try_device::terminal::Input;
use clv_core::protocol::{Answer, ClientMessage, Decision, ServerMessage};

/// How long no other key may follow a letter for it to count as a command.
pub const ALONE: Duration = Duration::from_millis(350);
const COMMANDS: &str = "yanrstoq";
const ACTIVITY_INTERVAL: Duration = Duration::from_secs(5);

/// Where a card is on the screen, and which it is.
#[derive(PartialEq, Eq)]
pub struct Place {
    pub prompt: String,
    pub step: usize,
    pub row: usize,
    pub size: (usize, usize),
}

#[derive(Default)]
pub struct Controls {
    pub view: View,
    /// The id of the session in view.
    pub session: String,
    /// The id of the prompt in view. It outlives the prompt while an editor is open for it.
    pub prompt: Option<String>,
    pub editor: Option<Editor>,
    /// How many rows the story is scrolled back, and how many are in view.
    pub scrolled: usize,
    pub story_rows: usize,
    pub remark: String,
    has_quit: bool,
    /// The card on the screen, and since when it has been just there.
    placed: Option<(Place, Instant)>,
    /// A letter that may yet turn out to begin a word, and when it was pressed.
    pending: Option<(char, Instant)>,
    /// A prompt has come or gone, so the oldest may take the screen once that is free.
    has_news: bool,
    last_activity: Option<(String, Instant)>,
}

impl Device for Controls {
    type Incoming = ServerMessage;
    const SHOWS_ONE_CARD: bool = false;

    fn receive(&mut self, message: ServerMessage) -> Result<Option<News>> {
        self.has_news |= matches!(message, ServerMessage::PermissionRequest(_));
        let news = self.view.receive(message)?;
        self.refocus();
        match &news {
            // Under another card, the report would seem to speak of that card.
            Some(News::Settled { .. }) if self.prompt.is_some() => self.remark.clear(),
            Some(News::Settled { report: remark, .. } | News::Refused(remark) | News::Overtaken(remark)) => {
                self.remark = remark.clone();
            }
            _ => {}
        }
        Ok(news)
    }

    fn take_outgoing(&mut self) -> Vec<ClientMessage> {
        std::mem::take(&mut self.view.outgoing)
    }

    fn sessions(&self) -> Vec<(&str, &str)> {
        self.view.sessions.iter().map(|it| (&*it.id, &*it.title)).collect()
    }

    fn answer_next(&mut self, decision: Decision, is_ours: impl Fn(&str) -> bool, _: Instant) -> Option<Instant> {
        self.view.answer_next(decision, is_ours);
        None
    }

    fn has_quit(&self) -> bool {
        self.has_quit
    }

    fn wake_at(&self) -> Option<Instant> {
        self.pending.map(|(_, pressed)| pressed + ALONE)
    }

    fn wake(&mut self) {
        if let Some((letter, pressed)) = self.pending.take() {
            let outcome = self.command(letter, pressed);
            self.conclude(outcome);
        }
    }

    fn press(&mut self, input: Input, now: Instant) {
        let outcome = match (self.pending.take(), &input) {
            (_, Input::Key(KeyCode::Enter)) if self.editor.is_some() => self.submit(),
            _ if self.editor.is_some() => {
                self.editor = self.editor.take().and_then(|editor| editor.edited(&input));
                Ok(())
            }
            (Some((letter, pressed)), Input::Key(KeyCode::Enter)) => self.command(letter, pressed),
            (Some((first, _)), Input::Key(KeyCode::Char(_)) | Input::Paste(_)) => {
                self.begin_message(&first.to_string(), &input)
            }
            // Such as Backspace or Esc: it takes the letter back.
            (Some(_), _) => Ok(()),
            (None, _) => self.browse(&input, now),
        };
        self.note_activity(now);
        self.conclude(outcome);
    }
}

impl Controls {
    /// The screen says where it has drawn the card, if it has.
    pub fn place(&mut self, place: Option<Place>, now: Instant) {
        if self.placed.as_ref().map(|(old, _)| old) != place.as_ref() {
            self.placed = place.map(|place| (place, now));
        }
    }

    pub fn card(&mut self) -> Option<&mut Card> {
        self.view.card_mut(self.prompt.as_ref()?)
    }

    fn conclude(&mut self, outcome: Result<(), &str>) {
        self.remark = outcome.err().unwrap_or_default().into();
        self.refocus();
    }

    fn browse(&mut self, input: &Input, now: Instant) -> Result<(), &'static str> {
        let has_question = self.card().is_some_and(|card| card.question().is_some());
        let has_options = has_question || self.card().is_some_and(|card| card.mode_count() > 0);
        match input {
            Input::Key(KeyCode::Char(letter)) if COMMANDS.contains(letter.to_ascii_lowercase()) => {
                self.pending = Some((*letter, now));
            }
            Input::Key(KeyCode::Char(digit @ '1'..='9')) if has_options => {
                self.card_as_of(now)?.pick(*digit as usize - '1' as usize);
            }
            Input::Key(KeyCode::Enter) if has_question => {
                if let Some(answer) = self.card_as_of(now)?.confirm()? {
                    self.answer(answer);
                }
            }
            Input::Key(KeyCode::Left) => {
                if let Some(card) = self.card() {
                    card.go_back();
                }
            }
            Input::Key(KeyCode::Up) => self.scroll(|_| -1),
            Input::Key(KeyCode::Down) => self.scroll(|_| 1),
            Input::Key(KeyCode::PageUp) => self.scroll(|page| -page),
            Input::Key(KeyCode::PageDown | KeyCode::Char(' ')) => self.scroll(|page| page),
            Input::Key(KeyCode::Tab) => self.turn(false),
            Input::Key(KeyCode::BackTab) => self.turn(true),
            Input::Key(KeyCode::Esc) => (self.prompt, self.scrolled, self.has_news) = (None, 0, false),
            Input::Key(KeyCode::Enter | KeyCode::Char(_)) | Input::Paste(_) => self.begin_message("", input)?,
            _ => {}
        }
        Ok(())
    }

    fn command(&mut self, letter: char, pressed: Instant) -> Result<(), &'static str> {
        if letter.eq_ignore_ascii_case(&'q') {
            self.has_quit = true;
            return Ok(());
        } else if self.prompt.is_none() {
            // With nothing to answer, it is a slow typist's, and no later letter may meet a card.
            return self.begin_message("", &Input::Key(KeyCode::Char(letter)));
        }
        let card = self.card_as_of(pressed)?;
        let answer = match letter.to_ascii_lowercase() {
            'y' => card.allow()?,
            'a' => card.allow_always()?,
            'n' => Decision::Deny.into(),
            's' => Answer { stop: Some(true), ..Decision::Deny.into() },
            't' => Decision::Pass.into(),
            'r' => {
                self.editor = Some(Editor::new(Purpose::Reason, ""));
                return Ok(());
            }
            _ if card.question().is_some() => {
                self.editor = Some(Editor::new(Purpose::OwnAnswer, card.own_words()));
                return Ok(());
            }
            _ => return self.begin_message("", &Input::Key(KeyCode::Char(letter))),
        };
        self.answer(answer);
        Ok(())
    }

    /// The card, if it had been in its place long enough for a key pressed then to be meant for it.
    fn card_as_of(&mut self, pressed: Instant) -> Result<&mut Card, &'static str> {
        let steady = self.placed.as_ref().filter(|(_, since)| pressed >= *since + READING_TIME);
        let place = steady.map(|(place, _)| place).filter(|place| self.prompt.as_ref() == Some(&place.prompt));
        place.and_then(|place| self.view.card_mut(&place.prompt)).ok_or(TOO_QUICK)
    }

    fn answer(&mut self, answer: Answer) {
        if let Some(id) = self.prompt.clone() {
            self.view.answer(id, answer);
        }
    }

    fn begin_message(&mut self, start: &str, input: &Input) -> Result<(), &'static str> {
        self.view.session(&self.session).ok_or("There is no session to write to.")?;
        self.editor = Editor::new(Purpose::FollowUp, start).edited(input);
        Ok(())
    }

    /// The editor stays open if its text has nowhere to go.
    fn submit(&mut self) -> Result<(), &'static str> {
        const GONE: &str = "That prompt has ended. Esc closes this.";
        let Some(editor) = &self.editor else { return Ok(()) };
        let (purpose, text) = (editor.purpose, editor.text()?.to_owned());
        match purpose {
            Purpose::OwnAnswer => self.card().ok_or(GONE)?.set_own_words(&text),
            _ if text.is_empty() => {}
            Purpose::Reason => {
                self.card().ok_or(GONE)?;
                self.answer(Answer { message: Some(text), ..Decision::Deny.into() });
            }
            Purpose::FollowUp => {
                self.view.session(&self.session).ok_or("The session has ended. Esc closes this.")?;
                self.view.follow_up(&self.session, text);
                self.scrolled = 0;
            }
        }
        self.editor = None;
        Ok(())
    }

    /// `by` turns the rows in a page into the rows to move down.
    fn scroll(&mut self, by: impl Fn(isize) -> isize) {
        match self.card() {
            Some(card) => card.scroll(by(card.window.len() as isize)),
            None => self.scrolled = self.scrolled.saturating_add_signed(-by(self.story_rows as isize)),
        }
    }

    /// Steps through each session's prompts, or the session itself if it has none.
    fn turn(&mut self, backwards: bool) {
        let mut stops = Vec::new();
        for session in &self.view.sessions {
            let own = self.view.cards.iter().filter(|card| card.prompt.session == session.id);
            let prompts: Vec<_> = own.map(|card| Some(card.prompt.id.clone())).collect();
            let prompts = if prompts.is_empty() { vec![None] } else { prompts };
            stops.extend(prompts.into_iter().map(|prompt| (session.id.clone(), prompt)));
        }
        let step = if backwards { stops.len().saturating_sub(1) } else { 1 };
        let here = stops.iter().position(|(session, prompt)| *session == self.session && *prompt == self.prompt);
        let put_aside = || stops.iter().position(|(session, _)| *session == self.session);
        if let Some(next) = here.map(|here| (here + step) % stops.len()).or_else(put_aside) {
            (self.session, self.prompt) = stops.swap_remove(next);
            (self.scrolled, self.has_news) = (0, false);
        }
    }

    /// Nothing changes under the hands of someone who is typing.
    fn refocus(&mut self) {
        if self.editor.is_some() || self.pending.is_some() {
            return;
        }
        if self.prompt.is_some() && self.card().is_none() {
            (self.prompt, self.has_news) = (None, true);
        }
        if self.prompt.is_none()
            && std::mem::take(&mut self.has_news)
            && let Some(Card { prompt, .. }) = self.view.cards.first()
        {
            (self.session, self.prompt, self.scrolled) = (prompt.session.clone(), Some(prompt.id.clone()), 0);
            self.remark.clear();
        }
        if self.view.session(&self.session).is_none() {
            self.session = self.view.sessions.first().map(|session| session.id.clone()).unwrap_or_default();
        }
    }

    /// Keeps a hidden dialog from going back to the terminal.
    fn note_activity(&mut self, now: Instant) {
        let Some(id) = self.card().map(|card| card.prompt.id.clone()) else { return };
        if self.last_activity.as_ref().is_none_or(|(last, at)| *last != id || now >= *at + ACTIVITY_INTERVAL) {
            self.last_activity = Some((id.clone(), now));
            self.view.outgoing.push(ClientMessage::PermissionActivity { session: Some(self.session.clone()), id });
        }
    }
}
