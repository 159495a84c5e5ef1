//! Writes a follow-up to its session's inbox, and reports on it until the model has it or never will.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clv_core::relay::{Delivery, FollowUpState, Receipt, Tracking};
use serde::Deserialize;
use smol::channel::{Receiver, Sender};
use smol::io::AsyncWriteExt;
use smol::{Async, Timer, future};

use super::files;
use crate::agents::FollowUpNews;
use crate::host::clock::within;
use crate::host::{local_socket, thread};

/// A refusal leaves no sign, so where the settings ask for one, we only wait in case another file overrides it.
const TIME_TO_OVERRIDE: Duration = Duration::from_millis(1500);
const TIME_TO_CONFIRM: Duration = Duration::from_secs(5);
/// For a message that was not confirmed in time.
const TIME_TO_APPEAR: Duration = Duration::from_secs(60);
const REFUSED: &str = "Your Claude Code settings refuse it: crossSessionInbound is \"refuse\".";

pub struct InboxRequest {
    pub socket: PathBuf,
    pub bytes: Vec<u8>,
    pub steps: Receiver<Tracking>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    cross_session_inbound: String,
}

pub fn inbound_setting(settings_file: &Path) -> Option<String> {
    files::read::<Settings>(settings_file).map(|it| it.cross_session_inbound)
}

/// `settings_files` blocks, as some of them are in the project.
pub async fn send(
    request: InboxRequest,
    settings_files: impl FnOnce() -> Vec<PathBuf> + Send + 'static,
    news: Sender<FollowUpNews>,
) {
    let refusal = async {
        Timer::after(TIME_TO_OVERRIDE).await;
        let refuses = |path: &PathBuf| inbound_setting(path).as_deref() == Some("refuse");
        if !thread::run(move || settings_files().iter().any(refuses)).await {
            future::pending::<()>().await;
        }
        Err(Delivery::Refused.because(REFUSED))
    };
    let first = within(TIME_TO_CONFIRM, future::or(first_step(&request), refusal)).await;
    let first = first
        .unwrap_or_else(|| Err(Delivery::Unconfirmed.because("The session did not confirm it. It may still arrive.")));
    let _ = news.try_send(FollowUpNews::Receipt(first.clone().map_or_else(|receipt| receipt, Tracking::receipt)));

    let mut step = match first {
        Ok(step) => Some(step),
        Err(Receipt { status: Delivery::Failed, .. }) => None,
        Err(Receipt { status, .. }) => {
            let message = if status == Delivery::Refused { REFUSED } else { "The session gave no sign of it." };
            let late = within(TIME_TO_APPEAR, request.steps.recv()).await;
            late.map_or(Some(Tracking::new(FollowUpState::Dropped, message)), Result::ok)
        }
    };
    // Even when nobody listens any more, as after `clv send`: a stop must know which messages were sent before it.
    while let Some(tracking) = step {
        let _ = news.try_send(FollowUpNews::Step(tracking));
        if tracking.state.is_final() {
            break;
        }
        step = request.steps.recv().await.ok();
    }
}

async fn first_step(request: &InboxRequest) -> Result<Tracking, Receipt> {
    match write(request).await {
        Ok(()) => request.steps.recv().await.map_err(|_| {
            Delivery::Unconfirmed.because("The session was hidden before it confirmed it. It may still arrive.")
        }),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            Err(Delivery::Failed.because("Cannot reach the session: it no longer takes messages."))
        }
        Err(error) => Err(Delivery::Failed.because(format!("Cannot reach the session: {error}."))),
    }
}

async fn write(request: &InboxRequest) -> io::Result<()> {
    let socket = Async::<UnixStream>::connect(&request.socket).await?;
    local_socket::if_own(socket.into_inner()?)?.write_all(&request.bytes).await
}
