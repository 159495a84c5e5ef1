//! The last few distinct warnings in the log, for `clv doctor`.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use clv_core::present::text;

const MOST: usize = 8;
const LONGEST: usize = 400;
/// How often the log takes the same warning in one [`WINDOW`].
const MOST_REPEATS: u64 = 5;
const WINDOW: Duration = Duration::from_secs(60);

/// A static, as the logger is one.
static RECENT: Mutex<Vec<(Warning, RepeatWindow)>> = Mutex::new(Vec::new());

/// When the window began, and the warning's count before that.
struct RepeatWindow(Instant, u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warning {
    pub text: String,
    pub count: u64,
    pub last: Timestamp,
}

/// Says whether the warning is worth a line in the log.
pub fn remember(message: &str) -> bool {
    let text = text::clipped(message.lines().next().unwrap_or_default(), LONGEST);
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let known = recent.extract_if(.., |(known, _)| known.text == text).next();
    let before = known.as_ref().map_or(0, |(known, _)| known.count);
    let window = known.map(|(_, window)| window).filter(|RepeatWindow(began, _)| began.elapsed() < WINDOW);
    let window = window.unwrap_or(RepeatWindow(Instant::now(), before));
    let is_worth_a_line = before - window.1 < MOST_REPEATS;
    recent.insert(0, (Warning { text, count: before + 1, last: Timestamp::now() }, window));
    recent.truncate(MOST);
    is_worth_a_line
}

/// Newest first.
pub fn recent() -> Vec<Warning> {
    RECENT.lock().unwrap_or_else(PoisonError::into_inner).iter().map(|(warning, _)| warning.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_warning_is_counted_and_the_oldest_goes() {
        for number in (0..20).chain([15]) {
            remember(&number.to_string());
        }
        let recent: Vec<_> = recent().iter().map(|it| format!("{}x{}", it.text, it.count)).collect();
        assert_eq!(recent, ["15x2", "19x1", "18x1", "17x1", "16x1", "14x1", "13x1", "12x1"]);
    }
}
