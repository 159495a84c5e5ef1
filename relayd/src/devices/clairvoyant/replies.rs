//! The requests of one connection that each get one `reply`. They run beside its other messages.

use clv_core::protocol::{ReplyBody, ServerMessage};
use futures_util::future::{FutureExt, LocalBoxFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};

use crate::devices::AdmittedDevice;
use crate::store::devices::App;

const MOST_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Replies(FuturesUnordered<LocalBoxFuture<'static, ServerMessage>>);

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
        let mut reply = Box::pin(async move { ServerMessage::reply(id, work.await) });
        // It begins now, as the connection's next message may be its last.
        let at_once = reply.as_mut().now_or_never();
        if at_once.is_none() {
            self.0.push(reply);
        }
        at_once
    }

    pub async fn next(&mut self) -> ServerMessage {
        match self.0.next().await {
            Some(reply) => reply,
            None => std::future::pending().await,
        }
    }
}
