//! Times as people write them.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

const CLOCK_FORMATS: [&str; 4] = ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"];

/// `10m`, `1h30m`
pub fn after(span: &str, now: Timestamp) -> Result<Timestamp> {
    let due = humantime::parse_duration(&span.trim().to_lowercase()).ok().and_then(|span| now.checked_add(span).ok());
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
