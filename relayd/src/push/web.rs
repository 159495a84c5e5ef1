//! Web Push: RFC 8030, with a payload that only the device can read (RFC 8291).

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hyper::header::AUTHORIZATION;
use hyper::{Request, Uri};
use serde_json::json;
use web_push_native::p256::PublicKey;
use web_push_native::{Auth, WebPushBuilder};

use super::client::AllowedAddresses;
pub use super::vapid::{generate_key, public_key};
use super::{LIFE, fragment, tag};
use crate::config::Config;
use clv_core::relay::{Kind, Notification, Subscription};

const LONGEST_URL: usize = 2048;

/// Refuses an endpoint through which a device could make the daemon call a private network.
pub fn check(subscription: &Subscription, config: &Config) -> Result<()> {
    let endpoint = url(&subscription.endpoint).context("The endpoint is no URL that we can use.")?;
    let host = endpoint.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    let is_https = endpoint.scheme_str() == Some("https");
    let is_allowed = match host.parse::<IpAddr>() {
        Ok(ip) => AllowedAddresses::of_devices(config).includes(ip) && (is_https || ip.is_loopback()),
        Err(_) => is_https && host.rsplit_once('.').is_some_and(|(_, last)| !["local", "localhost"].contains(&last)),
    };
    ensure!(is_allowed, "The endpoint must be a public https address.");
    let is_https = |origin: &String| url(origin).is_some_and(|it| it.scheme_str() == Some("https"));
    ensure!(subscription.origin.as_ref().is_none_or(is_https), "The origin must be an https address.");
    builder(subscription).map(drop)
}

pub(super) fn request(
    subscription: &Subscription,
    authorization: &str,
    shown: &Notification,
) -> Result<Request<Vec<u8>>> {
    let answers = shown.is_whole.then(|| json!({"session": shown.session, "id": shown.prompt}));
    let payload = json!({
        "tag": tag(shown.kind),
        "title": shown.title,
        "body": shown.body,
        "opens": fragment(shown, |_| true),
        "answers": answers,
    });
    let mut request = builder(subscription)?.build(payload.to_string()).context("cannot encrypt for it")?;
    let headers = request.headers_mut();
    headers.insert(AUTHORIZATION, authorization.try_into()?);
    headers.insert("topic", tag(shown.kind).try_into()?);
    headers.insert("urgency", if shown.kind == Kind::Ended { "normal" } else { "high" }.try_into()?);
    Ok(request)
}

fn builder(Subscription { endpoint, keys, .. }: &Subscription) -> Result<WebPushBuilder> {
    let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
    let device = decode(&keys.p256dh).and_then(|bytes| PublicKey::from_sec1_bytes(&bytes).ok());
    let secret = decode(&keys.auth).and_then(|bytes| <[u8; 16]>::try_from(bytes).ok()).map(Auth::from);
    let (device, secret) = device.zip(secret).context("The keys must be a P-256 point and 16 bytes, in base64url.")?;
    Ok(WebPushBuilder::new(endpoint.parse()?, device, secret).with_valid_duration(LIFE))
}

fn url(text: &str) -> Option<Uri> {
    let url: Uri = Some(text).filter(|text| text.len() <= LONGEST_URL)?.parse().ok()?;
    (matches!(url.scheme_str()?, "http" | "https") && !url.authority()?.as_str().contains('@')).then_some(url)
}
