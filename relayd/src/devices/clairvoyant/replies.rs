//! The requests of one connection that each get one `reply`. They run beside its other messages.

use clv_core::protocol::{ReplyBody, ServerMessage, to_json};
use futures_util::future::{FutureExt, LocalBoxFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};

use crate::devices::AdmittedDevice;
use crate::host::thread;
use crate::store::devices::App;

const MOST_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Replies(FuturesUnordered<LocalBoxFuture<'static, String>>);

impl Replies {
    /// For a request that only `web` and `client` tokens may make. Those are admitted only on TLS or loopback.
    pub fn start_trusted(
        &mut self,
        id: String,
        device: &AdmittedDevice,
        work: impl Future<Output = Result<ReplyBody, String>> + 'static,
    ) -> Option<ServerMessage> {
        if !matches!(device.app, App::Web | App::Client) {
            let refusal = "Only a browser, or a program paired with --app client, may ask for this.";
            return Some(ServerMessage::reply(id, Err(refusal.into())));
        }
        self.start(id, work)
    }

    /// Gives the reply at once if the request is refused.
    pub fn start(
        &mut self,
        id: String,
        work: impl Future<Output = Result<ReplyBody, String>> + 'static,
    ) -> Option<ServerMessage> {
        if self.0.len() == MOST_AT_ONCE {
            return Some(ServerMessage::reply(
                id,
                Err(format!("Wait for a reply: {MOST_AT_ONCE} requests are under way.")),
            ));
        }
        let mut reply = Box::pin(async move {
            let result = work.await;
            // A reply may hold megabytes.
            thread::run(move || to_json(&ServerMessage::reply(id, result))).await
        });
        // It begins now, as the connection's next message may be its last.
        match reply.as_mut().now_or_never() {
            Some(json) => self.0.push(Box::pin(std::future::ready(json))),
            None => self.0.push(reply),
        }
        None
    }

    /// As JSON.
    pub async fn next(&mut self) -> String {
        match self.0.next().await {
            Some(reply) => reply,
            None => std::future::pending().await,
        }
    }
}
