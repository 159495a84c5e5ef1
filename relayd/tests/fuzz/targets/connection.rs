//! A device's end of a connection in memory: HTTP, and a WebSocket if it comes to that.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use clv::daemon::embedded::Embedded;
use serde_json::Value;
use smol::io::{AsyncRead, AsyncWrite};
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Data, OpCode};

pub const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

const MOST_PER_STEP: usize = 4 << 20;

#[derive(Default)]
struct Pipe {
    to_daemon: VecDeque<u8>,
    to_device: Vec<u8>,
    is_closed: bool,
    reader: Option<Waker>,
}

struct DaemonEnd(Arc<Mutex<Pipe>>);

impl AsyncRead for DaemonEnd {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let mut pipe = self.0.lock().unwrap();
        if pipe.to_daemon.is_empty() && !pipe.is_closed {
            pipe.reader = Some(context.waker().clone());
            return Poll::Pending;
        }
        Poll::Ready(pipe.to_daemon.read(buffer))
    }
}

impl AsyncWrite for DaemonEnd {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let unread = &mut self.0.lock().unwrap().to_device;
        unread.extend(bytes);
        assert!(unread.len() < MOST_PER_STEP, "the daemon writes without end");
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[derive(PartialEq)]
enum Expecting {
    Responses,
    Events,
    Frames,
}

pub struct Connection {
    pipe: Arc<Mutex<Pipe>>,
    expecting: Expecting,
    pub from: IpAddr,
    /// All that the device has sent.
    pub sent: String,
}

impl Connection {
    pub fn open(daemon: &mut Embedded, from: IpAddr) -> Self {
        let pipe = Arc::default();
        daemon.serve_device(Box::new(DaemonEnd(Arc::clone(&pipe))), from);
        Self { pipe, expecting: Expecting::Responses, from, sent: String::new() }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.sent += &String::from_utf8_lossy(bytes);
        self.change(|pipe| pipe.to_daemon.extend(bytes));
    }

    pub fn request(&mut self, method_and_path: &str, headers: &str, body: &[u8]) {
        let head = format!("{method_and_path} HTTP/1.1\r\nHost: clv.test\r\nContent-Length: {}\r\n", body.len());
        self.write(&[head.as_bytes(), headers.as_bytes(), b"\r\n", body].concat());
    }

    pub fn send(&mut self, kind: Data, message: &[u8]) {
        let header = FrameHeader { opcode: OpCode::Data(kind), mask: Some([0; 4]), ..FrameHeader::default() };
        let mut frame = Vec::new();
        header.format(message.len() as u64, &mut frame).unwrap();
        self.write(&[&frame, message].concat());
    }

    pub fn close(&self) {
        self.change(|pipe| pipe.is_closed = true);
    }

    fn change(&self, change: impl FnOnce(&mut Pipe)) {
        let mut pipe = self.pipe.lock().unwrap();
        change(&mut pipe);
        pipe.reader.take().into_iter().for_each(Waker::wake);
    }

    /// The messages and bodies that have arrived, but not the web app's files. What is not JSON comes as a string.
    pub fn receive(&mut self) -> Vec<Value> {
        let bytes = std::mem::take(&mut self.pipe.lock().unwrap().to_device);
        let (mut rest, mut texts) = (&bytes[..], Vec::new());
        while !rest.is_empty() {
            match self.expecting {
                Expecting::Responses => texts.extend(self.response(&mut rest).map(<[u8]>::to_vec)),
                Expecting::Frames => texts.extend(message(&mut rest)),
                Expecting::Events => {
                    let lines = std::mem::take(&mut rest).split(|&byte| byte == b'\n');
                    texts.extend(lines.filter_map(|line| Some(line.strip_prefix(b"data:")?.to_vec())));
                }
            }
        }
        let parse = |text: String| serde_json::from_str(&text).unwrap_or(Value::String(text));
        texts.into_iter().map(|text| parse(String::from_utf8(text).expect("text is UTF-8"))).collect()
    }

    fn response<'a>(&mut self, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut response = httparse::Response::new(&mut headers);
        *bytes = &bytes[response.parse(bytes).expect("a response is HTTP").unwrap()..];
        let header = |name| response.headers.iter().find(|it| it.name == name).map_or(&b""[..], |it| it.value);
        let kind = header("content-type");
        if response.code == Some(101) {
            self.expecting = Expecting::Frames;
        } else if kind.starts_with(b"text/event-stream") {
            self.expecting = Expecting::Events;
        }
        // A response to HEAD has a length, but no body.
        let length = super::json(header("content-length")).as_u64().filter(|_| !bytes.starts_with(b"HTTP/1."));
        let body = bytes.split_off(..bytes.len().min(length? as usize))?;
        (kind.starts_with(b"application/json") || kind.starts_with(b"text/plain")).then_some(body)
    }
}

/// Takes the frames of one message, and gives it if it is text.
fn message(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let (mut whole, mut is_text) = (Vec::new(), false);
    loop {
        let mut cursor = Cursor::new(*bytes);
        let (header, length) = FrameHeader::parse(&mut cursor).unwrap().expect("a message arrives whole");
        let (payload, rest) = bytes[cursor.position() as usize..].split_at(length as usize);
        whole.extend(payload);
        (*bytes, is_text) = (rest, is_text || header.opcode == OpCode::Data(Data::Text));
        if header.is_final {
            return is_text.then_some(whole);
        }
    }
}
