//! Slows the answer to repeated bad tokens. A good token never comes here, so no device is locked
//! out by another that shares its address, as all behind a tunnel do.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

/// Enough for a revoked device and its retries.
const FREE_FAILURES: u32 = 5;
pub const FIRST_DELAY: Duration = Duration::from_millis(250);
/// Short of the time that apps wait, so that a revoked one still learns of it.
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const MEMORY: Duration = Duration::from_secs(10 * 60);
const MOST_SOURCES: usize = 256;

#[derive(Default)]
pub struct Throttle(HashMap<IpAddr, Failures>);

struct Failures {
    count: u32,
    last: Instant,
}

impl Throttle {
    /// Counts a failure, and says how long its answer must wait.
    pub fn fail(&mut self, address: IpAddr, now: Instant) -> Duration {
        let source = match address {
            // One subscriber has a whole /64.
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & !u128::from(u64::MAX)).into(),
            four => four,
        };
        self.0.retain(|_, failures| now < failures.last + MEMORY);
        if self.0.len() == MOST_SOURCES && !self.0.contains_key(&source) {
            return LONGEST_DELAY;
        }
        let failures = self.0.entry(source).or_insert(Failures { count: 0, last: now });
        *failures = Failures { count: failures.count.saturating_add(1), last: now };
        let doublings = failures.count.checked_sub(FREE_FAILURES + 1);
        doublings.map_or(Duration::ZERO, |doublings| (FIRST_DELAY * 2u32.pow(doublings.min(8))).min(LONGEST_DELAY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_grows_for_one_source_and_is_forgotten() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let mut fail = |address: &str, at| throttle.fail(address.parse().unwrap(), at).as_millis();
        let delays: Vec<_> = (1..=12).map(|host| fail(&format!("2001:db8::{host}"), now)).collect();
        assert_eq!(delays, [0, 0, 0, 0, 0, 250, 500, 1000, 2000, 4000, 5000, 5000]);
        assert_eq!(fail("2001:db8:0:1::1", now), 0);
        assert_eq!(fail("2001:db8::1", now + MEMORY), 0);
    }

    #[test]
    fn many_sources_earn_no_fresh_start() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let delays: Vec<_> = (0..1000u32).map(|ip| throttle.fail(IpAddr::V4(ip.into()), now)).collect();
        assert_eq!((delays[0], delays[999], throttle.0.len()), (Duration::ZERO, LONGEST_DELAY, MOST_SOURCES));
    }
}
