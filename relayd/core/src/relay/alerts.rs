//! The alert policy: when to ring a user who is not looking.
//!
//! Nothing watches the desk for it. When an alert falls due the relay asks for one sample, and if that finds the
//! user there, the alert falls due again when their last input stops counting.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::notification::{self, Notification};
use super::session::{Session, TurnEnding};
use super::{DeviceId, Effect, LastTurn, Relay, TurnOutcome};

/// How long something waits before it rings. Most of what a user sees by themselves is answered by then.
const PATIENCE: Duration = Duration::from_secs(5);
/// Between rings, unless the user has dealt with the last one.
const PAUSE: Duration = Duration::from_secs(30);
const LONG_TURN: Duration = Duration::from_secs(60);

/// Whether a notification would reach the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pushing {
    #[default]
    Off,
    /// No target is known to work. They are tried, but not counted on.
    Doubtful,
    Working,
}

/// The push targets that work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AlertRoutes {
    pub browsers: Vec<DeviceId>,
    pub has_ntfy: bool,
}

#[derive(Default)]
pub struct AlertState {
    pushing: Pushing,
    /// The prompts and notices that have rung, and still wait.
    announced: Vec<Rc<str>>,
    quiet_until: Option<Instant>,
    is_sampling: bool,
}

impl Session {
    pub fn begin_turn(&mut self, now: Instant) {
        (self.turn_began, self.ending, self.last_turn) = (Some(now), None, None);
    }

    pub fn end_turn(&mut self, turn: LastTurn, now: Instant) {
        self.last_turn = Some(turn);
        // The user knows of a turn that they have stopped.
        if turn.outcome != TurnOutcome::Stopped
            && let Some(took) = self.turn_began.take().map(|began| now - began).filter(|&took| took >= LONG_TURN)
        {
            self.ending = Some(TurnEnding { at: now, took, failed: turn.outcome == TurnOutcome::Failed });
        }
    }
}

impl Relay {
    pub(super) fn set_pushing(&mut self, pushing: Pushing, routes: AlertRoutes) {
        self.alerts.pushing = pushing;
        let can_alert = pushing == Pushing::Working;
        if self.conditions.can_alert != can_alert || self.conditions.alert_routes != routes {
            (self.conditions.can_alert, self.conditions.alert_routes) = (can_alert, routes);
            self.publish_conditions();
        }
    }

    /// `is_sampled`: the desk has just been looked at.
    pub(super) fn review_alerts(&mut self, is_sampled: bool, now: Instant) {
        self.clear_if_settled();
        let is_off = self.alerts.pushing == Pushing::Off;
        for session in self.sessions.values_mut() {
            let is_seen = |at| self.presence.was_at_desk_since(at) || self.audience.was_looking_since(at);
            let has_gone_on = is_sampled && session.working;
            session.ending.take_if(|ending| is_off || is_seen(ending.at) || (has_gone_on && !ending.failed));
        }
        self.alerts.is_sampling &= !is_sampled;
        if self.alert_deadline().is_none_or(|due| due > now) {
            return;
        }
        if is_sampled {
            self.ring(now);
        } else {
            self.alerts.is_sampling = true;
            self.effects.push(Effect::SamplePresence);
        }
    }

    pub(super) fn alert_deadline(&self) -> Option<Instant> {
        if self.alerts.pushing == Pushing::Off || self.alerts.is_sampling || self.presence.stays_at_desk() {
            return None;
        }
        let endings = self.sessions.values().filter_map(|session| Some(session.ending?.at));
        let due = self.unannounced().chain(endings).min()? + PATIENCE;
        let obstacles = [self.presence.at_desk_until(), self.audience.looking_until(), self.alerts.quiet_until];
        obstacles.into_iter().flatten().chain([due]).max()
    }

    /// One notification for all that waits. A turn that has ended comes after it.
    fn ring(&mut self, now: Instant) {
        let alert = if self.unannounced().next().is_some() {
            self.alerts.announced = self.waiting().map(|(id, _)| id.clone()).collect();
            self.describe_waiting()
        } else {
            let endings: Vec<_> =
                self.sessions.values_mut().filter_map(|it| it.ending.take().map(|ending| (&*it, ending))).collect();
            notification::of_endings(&endings)
        };
        self.alerts.quiet_until = Some(now + PAUSE);
        self.effects.extend(alert.map(Effect::Alert));
    }

    fn clear_if_settled(&mut self) {
        if self.alerts.announced.is_empty() {
            return;
        }
        let mut announced = std::mem::take(&mut self.alerts.announced);
        announced.retain(|rung| self.waiting().any(|(id, _)| id == rung));
        if announced.is_empty() {
            self.alerts.quiet_until = None;
            self.effects.push(Effect::ClearAlert);
        }
        self.alerts.announced = announced;
    }

    /// Each prompt and notice, and since when nobody has attended to it.
    fn waiting(&self) -> impl Iterator<Item = (&Rc<str>, Instant)> {
        let notices = self.sessions.values().flat_map(Session::notices_and_panel).map(|it| (&it.id, it.since));
        self.held.iter().map(|held| (&held.prompt.id, held.touched)).chain(notices)
    }

    fn unannounced(&self) -> impl Iterator<Item = Instant> {
        self.waiting().filter(|(id, _)| !self.alerts.announced.contains(id)).map(|(_, since)| since)
    }

    fn describe_waiting(&self) -> Option<Notification> {
        let prompts = self
            .held
            .iter()
            .filter_map(|it| Some(notification::of_prompt(self.sessions.get(&it.prompt.session)?, &it.prompt)));
        let notices = self
            .sessions
            .values()
            .flat_map(|session| session.notices_and_panel().map(|notice| notification::of_notice(session, notice)));
        notification::merged(prompts.chain(notices).collect(), "things need you")
    }
}
