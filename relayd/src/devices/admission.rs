//! The one check that every adapter makes of a token.

use hyper::StatusCode;

use super::AdmittedDevice;
use crate::net::http::{self, Request};
use crate::net::{Caller, Refusal};
use crate::services::Services;
use crate::store::devices::App;

/// In a lock-out, [`super::refusals`] replaces whatever an adapter answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotAdmitted {
    Refused(Refusal),
    NeedsTls,
    WrongApp,
}

impl From<NotAdmitted> for StatusCode {
    fn from(_: NotAdmitted) -> Self {
        Self::UNAUTHORIZED
    }
}

/// The device whose token this is, if it was paired for one of `apps` and may send the token from where it is.
pub async fn admit(
    token: &str,
    apps: &[App],
    services: &'static Services,
    caller: &Caller,
) -> Result<AdmittedDevice, NotAdmitted> {
    // This comes first, so that an outsider cannot even test a token. No `apps` is an unknown version of a protocol.
    if !caller.may_send_token(apps.is_empty() || apps.iter().any(|app| app.lacks_tls())) {
        return Err(NotAdmitted::NeedsTls);
    }
    let device = services.access.identify(token, caller).await.map_err(NotAdmitted::Refused)?;
    if !caller.may_send_token(device.app.lacks_tls()) {
        return Err(NotAdmitted::NeedsTls);
    }
    if !apps.contains(&device.app) {
        return Err(NotAdmitted::WrongApp);
    }
    caller.admit();
    Ok(device)
}

pub async fn admit_bearer(
    request: &Request,
    apps: &[App],
    services: &'static Services,
    caller: &Caller,
) -> Result<AdmittedDevice, NotAdmitted> {
    admit(http::bearer(request).ok_or(NotAdmitted::Refused(Refusal::Unknown))?, apps, services, caller).await
}
