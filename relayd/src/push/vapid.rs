//! Our signature on a Web Push message (RFC 8292). The library's would bring a general JWT crate, and double its
//! dependencies.

use std::net::IpAddr;

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hyper::Uri;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};
use serde_json::json;

use crate::host::clock::unix_time;
use crate::store::push::{Targets, VapidToken};
use crate::store::{Document, Folders};
use clv_core::relay::Subscription;

/// In seconds. Half of the most that services accept, for clocks that disagree.
const TOKEN_LIFE: u64 = 12 * 3600;
/// In seconds. Apple asks for at most one new token an hour.
const TIME_IN_USE: u64 = 3600;
/// The ends of names that only a private network knows.
const PRIVATE_DOMAINS: [&str; 8] = ["arpa", "corp", "home", "internal", "lan", "local", "localdomain", "localhost"];

pub fn generate_key() -> Result<String> {
    let key = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new()).map_err(|_| anyhow!("cannot make a key"))?;
    Ok(hex::encode(key))
}

/// The `applicationServerKey` that a browser subscribes with.
pub fn public_key(key: &str) -> Result<String> {
    Ok(BASE64.encode(key_pair(key)?.public_key()))
}

/// The `Authorization` header. Its token is stored, so that restarts and `clv push test` make no new one.
pub fn authorization(folders: &Folders, subscription: &Subscription) -> Result<String> {
    let stored = Targets::load(folders)?;
    let key = key_pair(stored.vapid_key.as_deref().context("its key is missing; remove it")?)?;
    let endpoint: Uri = subscription.endpoint.parse()?;
    let (scheme, service) = endpoint.scheme_str().zip(endpoint.authority()).context("its endpoint is damaged")?;
    let service = service.as_str().trim_end_matches(":443").to_ascii_lowercase();
    let audience = format!("{scheme}://{service}");
    if let Some(token) = stored.vapid_tokens.get(&audience).filter(|token| is_in_use(token)) {
        return Ok(token.header.clone());
    }

    // Apple refuses a token with no subject, or with a private one. With no public name of our own, we give the service's.
    let subject =
        subscription.origin.clone().filter(|it| is_public(it)).unwrap_or_else(|| format!("https://{service}"));
    let fresh = sign(&key, &audience, &subject)?;
    // Another target's thread may have been quicker.
    let kept = Targets::change(folders, |stored| {
        stored.vapid_tokens.retain(|_, token| is_in_use(token));
        Ok(stored.vapid_tokens.entry(audience).or_insert_with(|| fresh.clone()).clone())
    });
    // A full disk must not silence an alert.
    Ok(kept.unwrap_or(fresh).header)
}

fn is_in_use(token: &VapidToken) -> bool {
    unix_time().checked_sub(token.signed_at).is_some_and(|age| age <= TIME_IN_USE)
}

fn is_public(origin: &str) -> bool {
    let Ok(origin) = origin.parse::<Uri>() else { return false };
    let host = origin.host().unwrap_or_default().trim_matches(['[', ']', '.']).to_ascii_lowercase();
    host.parse::<IpAddr>().is_err() && host.rsplit_once('.').is_some_and(|(_, last)| !PRIVATE_DOMAINS.contains(&last))
}

fn sign(key: &EcdsaKeyPair, audience: &str, subject: &str) -> Result<VapidToken> {
    let signed_at = unix_time();
    let claims = json!({"aud": audience, "exp": signed_at + TOKEN_LIFE, "sub": subject});
    let signed = [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|part| BASE64.encode(part.to_string())).join(".");
    let signature = key.sign(&SystemRandom::new(), signed.as_bytes()).map_err(|_| anyhow!("cannot sign for it"))?;
    let header = format!("vapid t={signed}.{}, k={}", BASE64.encode(signature), BASE64.encode(key.public_key()));
    Ok(VapidToken { header, signed_at })
}

fn key_pair(key: &str) -> Result<EcdsaKeyPair> {
    let parse = |bytes: Vec<u8>| EcdsaKeyPair::from_pkcs8(&ES256, &bytes, &SystemRandom::new()).ok();
    hex::decode(key).ok().and_then(parse).context("the key in push.json is damaged; move that file away")
}
