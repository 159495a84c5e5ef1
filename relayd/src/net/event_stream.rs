//! Messages down as server-sent events, and up as POSTs.
//!
//! Safari refuses a WebSocket on a certificate that was only clicked through, but allows these.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use event_listener::Event;
use http_body_util::StreamBody;
use hyper::StatusCode;
use hyper::body::{Bytes, Frame};
use hyper::header::HeaderValue;
use smol::channel::{self, Receiver, Sender};
use smol::stream::{self, StreamExt};

use super::http::{Response, respond_with};
use super::{Caller, Closed, Goodbye, Incoming, MessageSocket, TIME_TO_CLOSE, Text, pieces};
use crate::host::clock::within;
use crate::store::devices::TokenHash;

const LARGEST_UNANNOUNCED: usize = 16 << 10;
const MOST_UNREAD_POSTS: usize = 16;
/// How far a stream's first POST may be ahead of the stream.
const TIME_TO_OPEN: Duration = Duration::from_secs(8);

#[derive(Clone, Default)]
pub struct EventStreams {
    /// By the hash of the secret that lets a POST speak on each.
    open: Rc<RefCell<HashMap<String, StreamInlet>>>,
    opened: Rc<Event>,
}

#[derive(Clone)]
pub struct StreamInlet {
    /// Who reads the stream.
    pub caller: Rc<Caller>,
    posts: Sender<Text>,
}

pub struct EventStream {
    /// Its reader sees only whole events, so on a slow link a large one would pass for a dead connection.
    pub announces_large: bool,
    secret_hash: String,
    streams: EventStreams,
    /// Takes the parts of an event together, so that last words never follow half an event.
    down: Sender<Vec<Bytes>>,
    up: Receiver<Text>,
}

impl EventStreams {
    pub fn open(&self, secret_hash: &str, caller: &Rc<Caller>) -> Result<(EventStream, Response), StatusCode> {
        if self.open.borrow().contains_key(secret_hash) {
            return Err(StatusCode::CONFLICT);
        }
        let ((down, body), (posts, up)) = (channel::bounded(1), channel::bounded(MOST_UNREAD_POSTS));
        self.open.borrow_mut().insert(secret_hash.into(), StreamInlet { caller: caller.clone(), posts });
        self.opened.notify(usize::MAX);
        let body = body.flat_map(|parts: Vec<Bytes>| stream::iter(parts.into_iter().flat_map(pieces)));
        let body = Box::pin(StreamBody::new(body.map(|bytes| Ok(Frame::data(bytes)))));
        let mut response = respond_with(StatusCode::OK, "text/event-stream", body);
        // Or nginx would hold events back until its buffer is full.
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        Ok((
            EventStream { announces_large: false, secret_hash: secret_hash.into(), streams: self.clone(), down, up },
            response,
        ))
    }

    pub fn find(&self, secret: &str) -> Option<StreamInlet> {
        self.open.borrow().get(TokenHash::of(secret).as_str()).cloned()
    }

    pub async fn wait_for(&self, secret: &str) -> Option<StreamInlet> {
        let found = async {
            loop {
                match self.find(secret) {
                    Some(inlet) => return inlet,
                    None => self.opened.listen().await,
                }
            }
        };
        within(TIME_TO_OPEN, found).await
    }
}

impl StreamInlet {
    /// Gives the status for the POST.
    pub fn post(&self, text: Text) -> StatusCode {
        match self.posts.try_send(text) {
            Ok(()) => StatusCode::ACCEPTED,
            Err(error) if error.is_full() => StatusCode::TOO_MANY_REQUESTS,
            Err(_) => StatusCode::UNAUTHORIZED,
        }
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
        let bytes = shared.len() + text.len();
        if self.announces_large && bytes > LARGEST_UNANNOUNCED {
            self.down.send(vec![format!("event: large\ndata: {bytes}\n\n").into()]).await.map_err(|_| Closed)?;
        }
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
        self.streams.open.borrow_mut().remove(&self.secret_hash);
    }
}
