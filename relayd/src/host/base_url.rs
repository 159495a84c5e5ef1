//! Where the device port is found from outside.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use hyper::Uri;
use serde::{Deserialize, Serialize};

use super::addresses;

/// Displayed with a final slash, so that a route or a fragment can follow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BaseUrl {
    pub tls: bool,
    pub host: String,
    pub port: u16,
    /// Begins and ends with a slash.
    pub path: String,
}

impl BaseUrl {
    pub fn https(host: &str, port: u16) -> Self {
        Self { tls: true, host: host.into(), port, path: "/".into() }
    }

    pub fn websocket(&self, route: &str) -> String {
        self.to_string().replacen("http", "ws", 1) + route
    }
}

fn usual_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

impl FromStr for BaseUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const EXAMPLE: &str = "give a URL such as https://clv.example.com";
        ensure!(!text.contains(['?', '#', '@']), "the URL can have no user, query or fragment; {EXAMPLE}");
        let uri: Uri = text.trim().parse().ok().context(format!("that is no URL; {EXAMPLE}"))?;
        let tls = match uri.scheme_str().map(str::to_ascii_lowercase).as_deref() {
            Some("https" | "wss") => true,
            Some("http" | "ws") => false,
            _ => bail!("the URL must begin with https://; {EXAMPLE}"),
        };
        let (authority, written_host) = (uri.authority().context(EXAMPLE)?, uri.host().context(EXAMPLE)?);
        let host = addresses::parse_host(written_host).ok().context(format!("a device cannot dial that; {EXAMPLE}"))?;
        let port = match authority.as_str() == written_host {
            true => usual_port(tls),
            false => uri.port_u16().filter(|&port| port != 0).context("the URL's port must be from 1 to 65535")?,
        };
        let is_nearby = addresses::is_loopback(&host)
            || host.parse().is_ok_and(addresses::is_private)
            || [".local", ".ts.net"].iter().any(|ending| host.ends_with(ending));
        ensure!(tls || is_nearby, "tokens would cross the internet in plain text; use https://");
        let path = uri.path().trim_end_matches('/');
        ensure!(
            path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.~".contains(c)),
            "keep the URL's path to letters, digits and / - _ . ~"
        );
        // People paste the address of the WebSocket, which we add ourselves.
        Ok(Self { tls, host, port, path: format!("{}/", path.strip_suffix("/ws").unwrap_or(path)) })
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scheme = if self.tls { "https" } else { "http" };
        let port = if self.port == usual_port(self.tls) { String::new() } else { format!(":{}", self.port) };
        write!(formatter, "{scheme}://{}{port}{}", addresses::in_url(&self.host), self.path)
    }
}

impl TryFrom<String> for BaseUrl {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<BaseUrl> for String {
    fn from(url: BaseUrl) -> Self {
        url.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_tidied() {
        for (given, tidy) in [
            (" HTTPS://Clv.Example.com:443\r\n", "https://clv.example.com/"),
            ("wss://example.com:8443/ws", "https://example.com:8443/"),
            ("https://example.com/desk/clv//", "https://example.com/desk/clv/"),
            ("https://[2001:DB8::1]:444", "https://[2001:db8::1]:444/"),
            ("ws://100.70.1.2:4317", "http://100.70.1.2:4317/"),
        ] {
            assert_eq!(given.parse::<BaseUrl>().unwrap().to_string(), tidy);
        }
        assert_eq!(BaseUrl::https("http.example", 443).websocket("ws"), "wss://http.example/ws");
    }

    #[test]
    fn a_url_that_would_make_a_bad_link_is_refused_with_the_fix() {
        for (urls, fix) in [
            (&["example.com", "example.com:443", "ftp://example.com"][..], "begin with https://"),
            (&["http://example.com", "ws://203.0.113.9"], "use https://"),
            (&["https://me:pw@example.com", "https://example.com/?a", "https://example.com/#a"], "no user"),
            (&["https://example.com:0", "https://example.com:70000"], "1 to 65535"),
            (&["", "https://", "https://a b", "https://a&b", "https://0.0.0.0"], "such as"),
            (&["https://example.com/a&b"], "letters, digits"),
        ] {
            for url in urls {
                assert!(url.parse::<BaseUrl>().unwrap_err().to_string().contains(fix), "{url}");
            }
        }
    }
}
