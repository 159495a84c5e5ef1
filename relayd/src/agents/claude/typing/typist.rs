//! Takes one follow-up from the queue to the model, and reports each step.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clv_core::relay::{FollowUpState, Tracking};
use smol::channel::{Receiver, Sender};
use smol::{Timer, future};

use super::keyboard::Obstacle;
use super::queue::Place;
use super::text;
use crate::agents::FollowUpNews;
use crate::agents::claude::follow_up::inbound_setting;
use crate::host::clock::within;
use crate::host::{process, thread};

/// Nothing tells us when copy mode or an editor is left, so the next message in the queue looks again.
const BETWEEN_TRIES: Duration = Duration::from_secs(1);
const TIME_TO_TAKE: Duration = Duration::from_secs(60);

const TYPING: Tracking = Tracking::new(FollowUpState::Queued, "Typing it into the terminal.");
const TAKEN: Tracking = Tracking::new(FollowUpState::Taken, "The session has it, as your own words.");
const CANCELLED: Tracking = dropped("Cancelled.");
const UNREACHABLE: Tracking = dropped("It was not typed: the session has ended, moved or left its tmux pane.");
const FORBIDDEN: Tracking = dropped("It was not typed: your Claude Code settings now hold or refuse such messages.");
const INTERRUPTED: Tracking = dropped("Typing was interrupted. It was not sent, and may be in the terminal's box.");
const NO_SIGN: Tracking = dropped("It was typed, but the session gave no sign of it.");

/// It blocks, as some of the files are in the project.
pub type SettingsFiles = Arc<dyn Fn() -> Vec<PathBuf> + Send + Sync>;

const fn dropped(message: &'static str) -> Tracking {
    Tracking::new(FollowUpState::Dropped, message)
}

struct Progress {
    news: Sender<FollowUpNews>,
    last: Option<Tracking>,
}

impl Progress {
    fn tell(&mut self, step: Tracking) {
        if self.last.is_none() {
            let _ = self.news.try_send(FollowUpNews::Receipt(step.receipt()));
        }
        if self.last.replace(step) != Some(step) {
            let _ = self.news.try_send(FollowUpNews::Step(step));
        }
    }
}

/// Finds out whether the session can be typed into, and notes that in its queue.
pub async fn check_route(place: &Place, settings: &SettingsFiles) -> bool {
    let is_usable = settings_allow(place, settings).await && place.keyboard.is_reachable().await;
    place.note_usable(is_usable);
    is_usable
}

/// Settings that were given on the command line are unknown to us.
async fn settings_allow(place: &Place, settings: &SettingsFiles) -> bool {
    let (settings, pid) = (settings.clone(), place.keyboard.target.pid);
    let forbids = |path: &PathBuf| matches!(inbound_setting(path).as_deref(), Some("hold" | "refuse"));
    thread::run(move || !settings().iter().any(forbids) && !process::has_option(pid, "--settings")).await
}

pub async fn type_message(
    place: Place,
    text: String,
    settings: SettingsFiles,
    cancel: Receiver<()>,
    news: Sender<FollowUpNews>,
) {
    if !check_route(&place, &settings).await {
        let _ = news.try_send(if cancel.is_empty() {
            FollowUpNews::CannotType
        } else {
            FollowUpNews::Receipt(CANCELLED.receipt())
        });
        return;
    }
    let mut progress = Progress { news, last: None };
    let end = match wait_for_turn(&place, &settings, &cancel, &mut progress).await {
        Ok(()) => {
            cancel.close();
            progress.tell(TYPING);
            send(&place, &text, &progress.news).await
        }
        Err(end) => end,
    };
    progress.tell(end);
}

/// Ends with the keyboard taken and the input box empty.
async fn wait_for_turn(
    place: &Place,
    settings: &SettingsFiles,
    cancel: &Receiver<()>,
    progress: &mut Progress,
) -> Result<(), Tracking> {
    let veto = || place.obstacle();
    let (mut last_seen, mut unstashable) = (None, None);
    while cancel.is_empty() {
        let obstacle = match place.keyboard.check_twice(&veto).await {
            Err(obstacle) => obstacle,
            Ok((input, _)) if unstashable.as_ref() == Some(&input) => Obstacle::TwoDrafts,
            // A draft must have rested since the last look.
            Ok((input, _)) if !input.is_cursor_at_start && last_seen.replace(input.clone()) != Some(input.clone()) => {
                progress.tell(waiting_step(Obstacle::DeskIsTyping));
                Timer::after(BETWEEN_TRIES).await;
                continue;
            }
            Ok((input, _)) => {
                place.take_keyboard();
                if !settings_allow(place, settings).await {
                    return Err(FORBIDDEN);
                }
                match place.keyboard.empty_the_box(input.clone(), &veto).await {
                    Ok(()) if cancel.is_empty() => return Ok(()),
                    Ok(()) => break,
                    Err(obstacle) => {
                        place.release_keyboard();
                        unstashable = (obstacle == Obstacle::TwoDrafts).then_some(input);
                        obstacle
                    }
                }
            }
        };
        if obstacle == Obstacle::Unreachable {
            return Err(UNREACHABLE);
        }
        progress.tell(waiting_step(obstacle));
        let retry = async {
            if obstacle == Obstacle::Suspended { Timer::never() } else { Timer::after(BETWEEN_TRIES) }.await;
            false
        };
        let changed = async {
            place.changed().await;
            false
        };
        let is_cancelled = async {
            let _ = cancel.recv().await;
            true
        };
        if future::or(is_cancelled, future::or(changed, retry)).await {
            break;
        }
    }
    Err(CANCELLED)
}

/// Gives the last step.
async fn send(place: &Place, text: &str, news: &Sender<FollowUpNews>) -> Tracking {
    // As of the check before Enter: another message may be taken while ours is typed.
    let (keyboard, taken_before) = (&place.keyboard, Cell::new(0));
    let veto = || {
        taken_before.set(place.messages_taken());
        place.obstacle()
    };
    let Ok(written) = keyboard.enter(text, &veto).await else { return INTERRUPTED };
    let _ = news.try_send(FollowUpNews::Typed);
    let receipt = async {
        if text::is_command(text) {
            keyboard.wait_until_gone(&written).await;
            place.note_work();
            return TAKEN;
        }
        while place.messages_taken() == taken_before.get() {
            if place.is_cut_off() {
                return NO_SIGN;
            }
            place.changed().await;
        }
        TAKEN
    };
    within(TIME_TO_TAKE, receipt).await.unwrap_or(NO_SIGN)
}

fn waiting_step(obstacle: Obstacle) -> Tracking {
    use FollowUpState::{Held, Queued};

    let (state, message) = match obstacle {
        Obstacle::Working => (Queued, "It will be typed when the session is idle."),
        Obstacle::DeskIsTyping => (Queued, "It will be typed when the typing at the desk pauses."),
        Obstacle::Dialog => (Held, "Held until the open prompt or panel is closed."),
        Obstacle::OtherProgram => (Held, "Held while another program has the session's terminal."),
        Obstacle::CopyMode => (Held, "Held while the tmux pane is in copy mode, synchronized or closed to input."),
        Obstacle::NoInputBox | Obstacle::Unreachable => (Held, "Held until the terminal shows its input box again."),
        Obstacle::TwoDrafts => (Held, "Held, as the terminal has both a draft and a stashed one."),
        Obstacle::Suspended => (Held, "Held, as the turn was stopped. It follows your next message."),
    };
    Tracking { can_cancel: true, ..Tracking::new(state, message) }
}
