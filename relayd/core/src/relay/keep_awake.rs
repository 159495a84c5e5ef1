//! Whether to keep the machine from idle sleep.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::session::Session;
use super::{Relay, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Zero never keeps the machine awake.
    pub time: Duration,
    /// In percent.
    pub battery_floor: u8,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(2 * 3600), battery_floor: 20 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wakefulness {
    #[default]
    Unneeded,
    KeptAwake,
    TimeIsUp,
    BatteryLow,
}

#[derive(Default)]
pub struct KeepAwake {
    /// Since when the user has been away with a session busy.
    since: Option<Instant>,
}

impl KeepAwake {
    /// `battery` is the charge in percent, while the machine runs on it.
    pub fn decide(&mut self, limits: Limits, is_needed: bool, battery: Option<u8>, now: Instant) -> Wakefulness {
        self.since = (is_needed && !limits.time.is_zero()).then(|| self.since.unwrap_or(now));
        match self.since {
            None => Wakefulness::Unneeded,
            Some(since) if now - since >= limits.time => Wakefulness::TimeIsUp,
            Some(_) if battery.is_some_and(|charge| charge < limits.battery_floor) => Wakefulness::BatteryLow,
            Some(_) => Wakefulness::KeptAwake,
        }
    }

    pub fn time_left(&self, limits: Limits, now: Instant) -> Option<Duration> {
        self.since.map(|since| limits.time.saturating_sub(now - since))
    }
}

impl Relay {
    /// A session that needs the terminal gains nothing by staying awake, so it does not count.
    pub fn has_busy_session(&self) -> bool {
        let is_busy =
            |session: &Session| session.status.state == State::Waiting || session.working && session.notices.is_empty();
        self.sessions.values().any(is_busy)
    }
}

#[cfg(test)]
mod tests {
    use super::Wakefulness::*;
    use super::*;

    #[test]
    fn the_limits_hold_and_a_return_starts_the_time_anew() {
        let (mut keep_awake, start) = (KeepAwake::default(), Instant::now());
        for (minute, is_needed, battery, expected) in [
            (0, false, None, Unneeded),
            (10, true, Some(20), KeptAwake),
            (20, true, Some(19), BatteryLow),
            (129, true, None, KeptAwake),
            (130, true, None, TimeIsUp),
            (131, false, None, Unneeded),
            (132, true, None, KeptAwake),
        ] {
            let now = start + Duration::from_secs(60 * minute);
            assert_eq!(keep_awake.decide(Limits::default(), is_needed, battery, now), expected, "minute {minute}");
        }
        assert_eq!(
            keep_awake.decide(Limits { time: Duration::ZERO, ..Limits::default() }, true, None, start),
            Unneeded
        );
    }
}
