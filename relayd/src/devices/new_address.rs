//! Lets a paired browser move to a better address, once that has proved to lead here.
//!
//! The browser gets a challenge and its proof on the way that it trusts, and asks the new address for
//! the same proof, with no token.

use std::sync::LazyLock;

use hyper::StatusCode;
use hyper::header::{ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue};
use ring::hmac;
use serde::Deserialize;
use serde_json::json;

use super::admit_bearer;
use crate::host::base_url::BaseUrl;
use crate::host::random::random_token;
use crate::net::Caller;
use crate::net::http::{self, Reply, Request};
use crate::services::Services;
use crate::store::devices::App;

pub const PROOF: &str = "/proof/";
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
    Ok(Reply::Http(http::respond(StatusCode::OK, "application/json", offer.to_string())))
}

/// `GET /proof/CHALLENGE`, which a page at any address may read.
pub fn prove(path: &str) -> Reply {
    let mut response = http::respond(StatusCode::OK, "text/plain", proof_of(&path[PROOF.len()..]));
    response.headers_mut().insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    Reply::Http(response)
}
