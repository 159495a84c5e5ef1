//! Lets a paired browser move to a better address, once that has proved to lead here.
//!
//! The browser gets a challenge and its proof on the way that it trusts, and asks the new address for
//! the same proof, with no token.

use std::sync::LazyLock;

use hyper::StatusCode;
use ring::hmac;
use serde::Deserialize;
use serde_json::json;

use super::routes::PROOF;
use super::{admit_bearer, open_to_all};
use crate::host::base_url::BaseUrl;
use crate::host::random::random_token;
use crate::net::Caller;
use crate::net::http::{self, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;

const LARGEST_BODY: usize = 4 << 10;

#[derive(Deserialize)]
struct CurrentAddress {
    current: BaseUrl,
}

fn proof_of(challenge: &str) -> String {
    static KEY: LazyLock<hmac::Key> = LazyLock::new(|| hmac::Key::new(hmac::HMAC_SHA256, random_token().as_bytes()));
    hex::encode(hmac::sign(&KEY, challenge.as_bytes()))
}

/// `POST /address`
pub async fn offer(request: &mut Request, services: &'static Services, caller: &Caller) -> Result<Reply, StatusCode> {
    let device = admit_bearer(request, &[App::Web], services, caller).await?;
    let body = http::read_body(request, LARGEST_BODY).await?;
    let CurrentAddress { current } = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    let offer = services.address.better_for(&device.id, current).await.map_or(json!({}), |url| {
        let challenge = random_token();
        json!({"url": url, "proof": proof_of(&challenge), "challenge": challenge})
    });
    Ok(Reply::Http(http::json(StatusCode::OK, &offer)))
}

/// `GET /proof/CHALLENGE`, which a page at any address may read.
pub fn prove(path: &str) -> Reply {
    open_to_all(http::respond(StatusCode::OK, "text/plain", proof_of(&path[PROOF.len()..])))
}
