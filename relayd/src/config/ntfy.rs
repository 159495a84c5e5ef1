//! The address of an ntfy server.

use anyhow::{Context, Result, ensure};
use hyper::Uri;

pub const PUBLIC_SERVER: &str = "https://ntfy.sh";

/// Reads a server's address. An error never quotes it, as it may hold a topic.
pub fn parse_server(text: &str) -> Result<String> {
    const EXAMPLE: &str = "write it as https://SERVER/TOPIC, or a server alone as https://SERVER";
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url: Uri = whole.parse().ok().with_context(|| format!("that is no URL; {EXAMPLE}"))?;
    let (scheme, authority) = (url.scheme_str().unwrap_or_default(), url.authority().map_or("", |it| it.as_str()));
    ensure!(
        matches!(scheme, "http" | "https") && url.host().is_some_and(|it| !it.is_empty()),
        "that is no web address; {EXAMPLE}"
    );
    ensure!(
        !authority.contains('@') && !text.contains(['?', '#']),
        "the URL takes no password, `?` or `#`; give an access token with --token"
    );
    Ok(format!("{scheme}://{}{}", authority.to_ascii_lowercase(), url.path().trim_end_matches('/')))
}
