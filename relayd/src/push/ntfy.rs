//! ntfy: a topic on a server, which the ntfy app on the phone subscribes to.

use anyhow::{Context, Result, ensure};
use hyper::Request;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE};
use hyper::http::request::Builder;
use serde_json::json;

use super::{Failure, Remedy, tag};
use crate::config::ntfy::parse_server;
use crate::host::random::random_token;
use crate::store::push::Ntfy;
use clv_core::relay::{Kind, Notification};

const LONGEST_TOPIC: usize = 64;
/// 80 random bits, which can still be typed on a phone.
const RANDOM_DIGITS: usize = 20;

/// A topic's URL. A server alone gets a new, random topic, which the flag reports.
pub fn parse(text: &str) -> Result<(Ntfy, bool)> {
    let url = parse_server(text)?;
    let Some((server, topic)) = url.rsplit_once('/').filter(|(server, _)| server.contains("://")) else {
        return Ok((generate(&url), true));
    };
    ensure!(
        topic.len() <= LONGEST_TOPIC && topic.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "a topic has up to {LONGEST_TOPIC} letters, digits, - and _"
    );
    Ok((Ntfy { topic: topic.into(), ..generate(server) }, false))
}

pub fn generate(server: &str) -> Ntfy {
    let topic = format!("clv-{}", &random_token()[..RANDOM_DIGITS]);
    Ntfy { server: server.into(), topic, token: None, details: false, for_iphone: false }
}

/// Subscribes the Android app.
pub fn app_link(Ntfy { server, topic, .. }: &Ntfy) -> String {
    let (scheme, place) = server.split_once("://").unwrap_or_default();
    format!("ntfy://{place}/{topic}{}", if scheme == "http" { "?secure=false" } else { "" })
}

/// Publishes as JSON, so that no text of a session becomes a header.
pub(super) fn publish(ntfy: &Ntfy, notification: &Notification, link: Option<String>) -> Result<Request<Vec<u8>>> {
    let (title, message) = match ntfy.details {
        true => (&*notification.title, notification.body.clone()),
        false => ("Clairvoyant", notification.gist.to_string()),
    };
    let body = json!({
        "topic": ntfy.topic,
        "sequence_id": tag(notification.kind),
        "title": title,
        "message": message,
        "priority": if notification.kind == Kind::Ended { 3 } else { 4 },
        "click": link.unwrap_or_default(),
    });
    let request = Request::post(format!("{}/", ntfy.server)).header(CONTENT_TYPE, "application/json");
    finish(ntfy, request, body.to_string().into())
}

pub(super) fn clear(ntfy: &Ntfy) -> Result<Request<Vec<u8>>> {
    finish(ntfy, Request::put(format!("{}/{}/{}/clear", ntfy.server, ntfy.topic, tag(Kind::Waiting))), Vec::new())
}

fn finish(ntfy: &Ntfy, mut request: Builder, body: Vec<u8>) -> Result<Request<Vec<u8>>> {
    if let Some(token) = &ntfy.token {
        request = request.header(AUTHORIZATION, format!("Bearer {token}"));
    }
    request.body(body).context("its URL or token is damaged; add it again")
}

/// A topic does not expire, so a 404 is no reason to forget what the user gave us.
pub(super) fn explain(failure: Failure) -> Failure {
    let advice = match failure.status.map(|status| status.as_u16()) {
        Some(401 | 403) => "; add it again with a --token that may write to the topic",
        Some(300..=399) => "; redirects are not followed, so add the URL that it leads to",
        Some(404 | 405 | 410) => "; check that this is an ntfy server",
        _ => return failure,
    };
    Failure { why: failure.why + advice, remedy: Remedy::None, ..failure }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_as_people_paste_it() {
        for (text, server) in [
            (" HTTPS://Push.Example/Mine/\n", "https://push.example"),
            ("push.example/Mine", "https://push.example"),
            ("http://[::1]:8080/ntfy/Mine", "http://[::1]:8080/ntfy"),
        ] {
            let (ntfy, is_new) = parse(text).unwrap();
            assert_eq!((&*ntfy.server, &*ntfy.topic, is_new), (server, "Mine", false));
        }
        let (ntfy, is_new) = parse("https://push.example/").unwrap();
        assert!(is_new && ntfy.server == "https://push.example" && ntfy.topic.len() == 24);
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for text in
            ["ftp://a/secret", "https://me:secret@a/b", "https://a/b?auth=secret", "https://a/se.cret", "a secret", ""]
        {
            assert!(!format!("{:#}", parse(text).err().expect(text)).contains("cret"));
        }
    }
}
