//! Times as people write them.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::civil::{DateTime, Time};
use jiff::fmt::friendly::SpanParser;
use jiff::tz::TimeZone;
use jiff::{SpanRelativeTo, Timestamp};

const CLOCK_FORMATS: [&str; 4] = ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"];
/// The average lengths, in seconds.
const YEAR: u64 = 31_557_600;
const MONTH: u64 = 2_630_016;

/// `45m`, `1h30m`, `90 minutes`, `1.5d`
pub fn duration(text: &str) -> Option<Duration> {
    let text = text.trim().to_lowercase();
    // jiff would also take `1:30:00`, `-1h` and `1h ago`.
    if text.contains([':', '-']) || text.ends_with("ago") {
        return None;
    }
    if let Ok(span) = SpanParser::new().parse_span(&text) {
        let calendar = span.get_years() as u64 * YEAR + span.get_months() as u64 * MONTH;
        let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        return Some(Duration::from_secs(calendar) + rest.unsigned_abs());
    }
    // jiff takes no bare 0, and no fraction of a day or more.
    let Some((number, unit)) = text.find(char::is_alphabetic).map(|at| text.split_at(at)) else {
        return (text == "0").then_some(Duration::ZERO);
    };
    if !number.contains('.') || !unit.chars().all(char::is_alphabetic) {
        return None;
    }
    let seconds = number.trim().parse::<f64>().ok()? * duration(&format!("1{unit}"))?.as_secs_f64();
    Duration::try_from_secs_f64(seconds).ok()
}

/// A span of time in its largest unit: "45s", "3h", "2days".
pub fn roughly(seconds: u64) -> String {
    for (length, unit) in [(YEAR, "year"), (MONTH, "month"), (86_400, "day"), (3600, "h"), (60, "m")] {
        let count = seconds / length;
        if count > 0 {
            return format!("{count}{unit}{}", if count > 1 && unit.len() > 1 { "s" } else { "" });
        }
    }
    format!("{seconds}s")
}

pub fn after(span: &str, now: Timestamp) -> Result<Timestamp> {
    let due = duration(span).and_then(|span| now.checked_add(span).ok());
    due.with_context(|| format!("{span:?} is not a length of time; give a number and a unit, such as 10m or 1h30m"))
}

/// The next `9:00` or `5:30pm` in `zone`, or a date with a time, which may name an offset of its own.
pub fn at(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Timestamp> {
    let text = text.trim();
    let unreadable = || format!("{text:?} is not a time; write it like 9:00, 5:30pm or \"2030-12-24 18:00\"");
    if let Some(time) = clock(text) {
        let today = zone.to_datetime(now).date().to_datetime(time);
        let due = zone.to_timestamp(today)?;
        return Ok(if due > now { due } else { zone.to_timestamp(today.tomorrow()?)? });
    }
    let local = || {
        let (date, time) = text.split_once([' ', 'T'])?;
        zone.to_timestamp(DateTime::from_parts(date.parse().ok()?, clock(time)?)).ok()
    };
    let due = text.parse().ok().or_else(local).with_context(unreadable)?;
    ensure!(due > now, "{text} has passed; name a time that is still to come");
    Ok(due)
}

/// To the minute, in this machine's time zone.
pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
}

fn clock(text: &str) -> Option<Time> {
    let text = text.to_uppercase().replace(" AM", "AM").replace(" PM", "PM");
    CLOCK_FORMATS.iter().find_map(|format| Time::strptime(format, text.trim()).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_of_time_is_read_as_people_write_it() {
        for (seconds, texts) in [
            (0, &["0", "0s"][..]),
            (3, &["3s", "3 sec", "3000ms", "3 seconds"]),
            (2700, &["45m", "45M", " 45min ", "45 mins"]),
            (5400, &["1h30m", "1h 30m", "90 minutes", "1.5h", "1.5 hours", "1hr 30min"]),
            (129_600, &["1d12h", "1 day 12 hours", "1.5d", "1.5 days", "36h"]),
            (1_209_600, &["2w", "2 weeks"]),
            (YEAR + 2 * MONTH, &["1y 2months"]),
        ] {
            for text in texts {
                assert_eq!(duration(text), Some(Duration::from_secs(seconds)), "{text}");
            }
        }
        for text in ["", "10", "h", "soon", "-1h", "1h ago", "1:30:00", "1.5x", "1.2.3d"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }

    #[test]
    fn a_length_of_time_is_shown_in_its_largest_unit() {
        let shown = [0, 59, 60, 7300, 86_400, 200_000, 2 * MONTH, YEAR].map(roughly);
        assert_eq!(shown, ["0s", "59s", "1m", "2h", "1day", "2days", "2months", "1year"]);
    }

    #[test]
    fn a_time_of_day_is_the_next_one_even_across_a_change_of_clocks() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let noon_before_summer_time = "2027-03-27T11:00:00Z".parse().unwrap();
        let due = |text| at(text, noon_before_summer_time, &zone).ok().map(|due| due.to_string());
        for (text, expected) in [
            ("17:30", Some("2027-03-27T16:30:00Z")),
            ("5:30 pm", Some("2027-03-27T16:30:00Z")),
            ("9:00", Some("2027-03-28T07:00:00Z")),
            ("9AM", Some("2027-03-28T07:00:00Z")),
            ("12:00", Some("2027-03-28T10:00:00Z")),
            ("2:30", Some("2027-03-28T01:30:00Z")),
            ("2027-04-01 9:00", Some("2027-04-01T07:00:00Z")),
            ("2027-04-01T09:00:00-04:00", Some("2027-04-01T13:00:00Z")),
            ("2027-03-01 9:00", None),
            ("2027-04-01", None),
            ("25:00", None),
            ("9", None),
        ] {
            assert_eq!(due(text).as_deref(), expected, "{text}");
        }
    }
}
