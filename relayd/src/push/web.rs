//! Web Push: RFC 8030, with a payload that only the device can read (RFC 8291) and our signature (RFC 8292).

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hyper::header::AUTHORIZATION;
use hyper::{Request, Uri};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::json;
use web_push_native::p256::PublicKey;
use web_push_native::{Auth, WebPushBuilder};

use super::client::AllowedAddresses;
use super::{LIFE, fragment, tag};
use crate::config::Config;
use crate::host::clock::unix_time;
use clv_core::relay::{Kind, Notification, Subscription};

const LONGEST_URL: usize = 2048;
/// Half of the most that services accept, for clocks that disagree.
const SIGNATURE_LIFE: Duration = Duration::from_secs(12 * 3600);

pub fn generate_key() -> Result<String> {
    let key = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).map_err(|_| anyhow!("cannot make a key"))?;
    Ok(hex::encode(key))
}

/// The `applicationServerKey` that a browser subscribes with.
pub fn public_key(key: &str) -> Result<String> {
    Ok(BASE64.encode(key_pair(key)?.public_key()))
}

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

pub(super) fn request(subscription: &Subscription, key: &str, shown: &Notification) -> Result<Request<Vec<u8>>> {
    let answers = shown.is_whole.then(|| json!({"session": shown.session, "id": shown.prompt}));
    let payload = json!({
        "tag": tag(shown.kind),
        "title": shown.title,
        "body": shown.body,
        "opens": fragment(shown, |_| true),
        "answers": answers,
    });
    let mut request = builder(subscription)?.build(payload.to_string()).context("cannot encrypt for it")?;
    let signature = vapid(request.uri(), subscription.origin.as_deref(), &key_pair(key)?)?;
    let headers = request.headers_mut();
    headers.insert(AUTHORIZATION, signature.try_into()?);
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

/// Our own VAPID header: the library's would bring a general JWT crate, and double its dependencies.
fn vapid(endpoint: &Uri, contact: Option<&str>, key: &EcdsaKeyPair) -> Result<String> {
    let (scheme, host) = endpoint.scheme_str().zip(endpoint.authority()).context("its endpoint is damaged")?;
    let audience = format!("{scheme}://{}", host.as_str().trim_end_matches(":443").to_ascii_lowercase());
    let mut claims = json!({"aud": audience, "exp": unix_time() + SIGNATURE_LIFE.as_secs()});
    if let Some(contact) = contact {
        claims["sub"] = contact.into();
    }
    let signed = [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|part| BASE64.encode(part.to_string())).join(".");
    let signature = key.sign(&SystemRandom::new(), signed.as_bytes()).map_err(|_| anyhow!("cannot sign for it"))?;
    Ok(format!("vapid t={signed}.{}, k={}", BASE64.encode(signature), BASE64.encode(key.public_key())))
}

fn key_pair(key: &str) -> Result<EcdsaKeyPair> {
    let parse = |bytes: Vec<u8>| EcdsaKeyPair::from_pkcs8(&ES256, &bytes, &SystemRandom::new()).ok();
    hex::decode(key).ok().and_then(parse).context("the key in push.json is damaged; move that file away")
}

fn url(text: &str) -> Option<Uri> {
    let url: Uri = Some(text).filter(|text| text.len() <= LONGEST_URL)?.parse().ok()?;
    (matches!(url.scheme_str()?, "http" | "https") && !url.authority()?.as_str().contains('@')).then_some(url)
}
