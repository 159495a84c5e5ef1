//! A stream whose reads stop at the end of each WebSocket frame, so that its reader holds nothing between messages.

use std::io::{self, Cursor};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use async_tungstenite::tungstenite::protocol::frame::FrameHeader;
use smol::io::{AsyncRead, AsyncWrite};

use super::Stream;

/// Enough for most frames, which then take one system call.
const LOOK_AHEAD: usize = 512;

pub struct Framewise {
    stream: Box<dyn Stream>,
    unread: Vec<u8>,
    left_of_frame: u64,
}

impl Framewise {
    pub fn new(stream: Box<dyn Stream>, unread: Vec<u8>) -> Self {
        Self { stream, unread, left_of_frame: 0 }
    }
}

impl AsyncRead for Framewise {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let Self { stream, unread, left_of_frame } = self.get_mut();
        while *left_of_frame == 0 {
            let mut start = Cursor::new(&*unread);
            if let Some((_, length)) = FrameHeader::parse(&mut start).map_err(io::Error::other)? {
                *left_of_frame = length.saturating_add(start.position());
                break;
            }
            let mut more = [0; LOOK_AHEAD];
            match ready!(Pin::new(&mut *stream).poll_read(context, &mut more))? {
                0 => return Poll::Ready(Ok(0)),
                count => unread.extend_from_slice(&more[..count]),
            }
        }
        let room = (*left_of_frame).min(buffer.len() as u64) as usize;
        let count = if unread.is_empty() {
            ready!(Pin::new(stream).poll_read(context, &mut buffer[..room]))?
        } else {
            let count = io::Read::read(&mut &unread[..], &mut buffer[..room])?;
            unread.drain(..count);
            count
        };
        *left_of_frame -= count as u64;
        Poll::Ready(Ok(count))
    }
}

impl AsyncWrite for Framewise {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_close(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_close(context)
    }
}
