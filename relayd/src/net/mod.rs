//! The device port: listening, limits, HTTP and WebSockets. It knows no device's protocol.

pub mod addresses;
pub mod http;
pub mod listener;
mod lobby;
pub mod websocket;

use std::time::Duration;

pub use lobby::Caller;

/// `None` if `work` takes longer than `limit`.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let expiry = async {
        smol::Timer::after(limit).await;
        None
    };
    smol::future::or(async { Some(work.await) }, expiry).await
}
