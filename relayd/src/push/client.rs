//! One HTTP request, with a time limit, no redirect, and nothing kept afterwards.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use hyper::header::RETRY_AFTER;
use hyper::{Request, StatusCode, Uri};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::Agent;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use crate::config::Config;
use crate::host::addresses;
use crate::net::outbound;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The wait after a 429 that names no time.
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Why a request failed, in our own words: the library's and the service's may quote a secret URL.
#[derive(Debug)]
pub struct Failure {
    pub why: String,
    pub status: Option<StatusCode>,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The same request would fail again.
    None,
    Retry,
    /// Send this target nothing for that long.
    Wait(Duration),
    /// The target has ceased to exist.
    Forget,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.why)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { why: error.to_string(), status: None, remedy: Remedy::None }
    }
}

/// The addresses that a request may go to. The rule is checked on what a name resolves to, each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllowedAddresses {
    Any,
    Public,
    PublicOrLoopback,
}

impl AllowedAddresses {
    /// The rule for an endpoint that a device has named.
    pub fn of_devices(config: &Config) -> Self {
        if config.push_to_loopback { Self::PublicOrLoopback } else { Self::Public }
    }

    pub fn includes(self, ip: IpAddr) -> bool {
        self == Self::Any || is_public(ip) || (self == Self::PublicOrLoopback && ip.is_loopback())
    }
}

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(v4) => matches!(v4.octets()[0], 1..224) && !v4.is_loopback() && !addresses::is_private(ip),
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64, by which a network without IPv4 reaches it.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(Ipv4Addr::from_bits(v6.to_bits() as u32).into()),
            [first, ..] => matches!(first, 0x2000..0x4000),
        },
    }
}

impl Resolver for AllowedAddresses {
    fn resolve(
        &self,
        uri: &Uri,
        config: &ureq::config::Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout)?;
        if found.iter().all(|address| self.includes(address.ip())) { Ok(found) } else { Err(ureq::Error::HostNotFound) }
    }
}

pub fn run(request: Request<Vec<u8>>, allowed: AllowedAddresses) -> Result<(), Failure> {
    let agent = Agent::with_parts(outbound::config(TIME_LIMIT), DefaultConnector::new(), allowed);
    let failed = |error| Failure { why: outbound::explain(error, TIME_LIMIT), status: None, remedy: Remedy::Retry };
    let response = agent.run(request).map_err(failed)?;
    let status = response.status();
    let asked = response.headers().get(RETRY_AFTER).and_then(|it| retry_after(it.to_str().ok()?, Timestamp::now()));
    let remedy = match status.as_u16() {
        200..300 => return Ok(()),
        404 | 410 => Remedy::Forget,
        429 => Remedy::Wait(asked.unwrap_or(USUAL_WAIT)),
        408 | 500.. => asked.map_or(Remedy::Retry, Remedy::Wait),
        _ => Remedy::None,
    };
    Err(Failure { why: format!("it answered {status}"), status: Some(status), remedy })
}

fn retry_after(value: &str, now: Timestamp) -> Option<Duration> {
    let wait = match value.trim().parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => now.duration_until(DateTimeParser::new().parse_timestamp(value).ok()?).try_into().unwrap_or_default(),
    };
    Some(wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let seconds = |value| retry_after(value, Timestamp::UNIX_EPOCH).map(|wait| wait.as_secs());
        assert_eq!(seconds("120"), Some(120));
        assert_eq!(seconds("Thu, 01 Jan 1970 00:05:00 GMT"), Some(300));
        assert_eq!(seconds("18446744073709551615"), Some(86_400));
        assert_eq!(seconds("soon"), None);
    }

    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let is_public = |text: &str| is_public(text.parse().unwrap());
        assert!(["203.0.113.9", "2001:db8::1", "64:ff9b::203.0.113.9"].into_iter().all(is_public));
        let near = [
            "0.0.0.0",
            "127.0.0.1",
            "10.0.0.2",
            "100.64.0.2",
            "::1",
            "::ffff:10.0.0.2",
            "64:ff9b::10.0.0.2",
            "fd00::2",
        ];
        assert!(!near.into_iter().any(is_public));
    }

    #[test]
    fn a_name_is_judged_by_its_address() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/", listener.local_addr().unwrap().port());
        let failure = run(Request::post(url).body(Vec::new()).unwrap(), AllowedAddresses::Public).unwrap_err();
        assert!(failure.why.contains("no address that may be used") && listener.accept().is_err());
    }
}
