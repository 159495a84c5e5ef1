//! Messages down as server-sent events, and up as POSTs.
//!
//! Safari refuses a WebSocket on a certificate that was only clicked through, but allows these.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use http_body_util::StreamBody;
use hyper::StatusCode;
use hyper::body::{Bytes, Frame};
use hyper::header::HeaderValue;
use smol::channel::{self, Receiver, Sender};
use smol::stream::{self, StreamExt};

use super::http::{Response, respond_with};
use super::{Closed, Goodbye, Incoming, MessageSocket, TIME_TO_CLOSE, Text, pieces};
use crate::host::clock::within;
use crate::host::random::random_token;
use crate::store::devices::TokenHash;

const MOST_UNREAD_POSTS: usize = 16;

/// The open streams, by the secret that lets a POST speak on each.
#[derive(Clone, Default)]
pub struct EventStreams(Rc<RefCell<HashMap<TokenHash, Sender<Text>>>>);

pub struct EventStream {
    pub secret: String,
    streams: EventStreams,
    /// Takes the parts of an event together, so that last words never follow half an event.
    down: Sender<Vec<Bytes>>,
    up: Receiver<Text>,
}

impl EventStreams {
    pub fn open(&self) -> (EventStream, Response) {
        let ((down, body), (posts, up), secret) =
            (channel::bounded(1), channel::bounded(MOST_UNREAD_POSTS), random_token());
        self.0.borrow_mut().insert(TokenHash::of(&secret), posts);
        let body = body.flat_map(|parts: Vec<Bytes>| stream::iter(parts.into_iter().flat_map(pieces)));
        let body = Box::pin(StreamBody::new(body.map(|bytes| Ok(Frame::data(bytes)))));
        let mut response = respond_with(StatusCode::OK, "text/event-stream", body);
        // Or nginx would hold events back until its buffer is full.
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        (EventStream { secret, streams: self.clone(), down, up }, response)
    }

    pub fn find(&self, secret: &str) -> Option<Sender<Text>> {
        self.0.borrow().get(&TokenHash::of(secret)).cloned()
    }
}

impl MessageSocket for EventStream {
    async fn next(&mut self) -> Result<Incoming, Closed> {
        self.up.recv().await.map(Incoming::Text).map_err(|_| Closed)
    }

    /// An event stream has no pings, so no pong comes.
    async fn ping(&mut self, _: u64) -> Result<(), Closed> {
        Ok(())
    }

    async fn send_after(&mut self, shared: Bytes, text: String) -> Result<(), Closed> {
        // Compact JSON has no line breaks, so it is one event.
        let parts = if shared.is_empty() {
            vec![format!("data: {text}\n\n").into()]
        } else {
            vec!["data: ".into(), shared, (text + "\n\n").into()]
        };
        self.down.send(parts).await.map_err(|_| Closed)
    }

    async fn close(mut self, last_words: impl IntoIterator<Item = String>, _: Goodbye) {
        // A POST must not be told "accepted" while the last words wait for a stalled peer.
        self.up.close();
        for text in last_words {
            within(TIME_TO_CLOSE, self.send(text)).await;
        }
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        self.streams.0.borrow_mut().remove(&TokenHash::of(&self.secret));
    }
}
