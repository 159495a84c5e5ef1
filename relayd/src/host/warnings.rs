//! The last few distinct warnings in the log, for `clv doctor`.

use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::present::text;

const MOST: usize = 8;
const LONGEST: usize = 400;

/// A static, as the logger is one.
static RECENT: Mutex<Vec<Warning>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warning {
    pub text: String,
    pub count: u64,
    pub last: Timestamp,
}

pub fn remember(message: &str) {
    let text = text::clipped(message.lines().next().unwrap_or_default(), LONGEST);
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let before = recent.extract_if(.., |known| known.text == text).next().map_or(0, |known| known.count);
    recent.insert(0, Warning { text, count: before + 1, last: Timestamp::now() });
    recent.truncate(MOST);
}

/// Newest first.
pub fn recent() -> Vec<Warning> {
    RECENT.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_warning_is_counted_and_the_oldest_goes() {
        (0..20).chain([15]).for_each(|number| remember(&number.to_string()));
        let recent: Vec<_> = recent().iter().map(|it| format!("{}x{}", it.text, it.count)).collect();
        assert_eq!(recent, ["15x2", "19x1", "18x1", "17x1", "16x1", "14x1", "13x1", "12x1"]);
    }
}
