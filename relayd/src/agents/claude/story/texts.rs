//! The assistant's text, each character once.
//!
//! It comes as streamed deltas and as whole blocks, with no id in common, in either order, and
//! either may be missing. So we pair the two by their words, and tell whatever goes beyond what
//! has been told.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use crate::agents::claude::piece::Delta;

/// How far deltas may lag behind the block that they belong to.
const DELTA_LAG: Duration = Duration::from_secs(5);
const MOST_STREAMS: usize = 8;
const MOST_EARLY_DELTAS: usize = 64;
const MOST_EARLY_BYTES: usize = 64 << 10;
/// The rest of a longer message can come from the transcript alone.
pub const LONGEST_STREAM: usize = 256 << 10;

/// A message's number, and the next part of it.
pub type News = Option<(u64, String)>;

#[derive(Default)]
pub struct Texts {
    messages: VecDeque<Message>,
    streams: VecDeque<Stream>,
    numbered: u64,
    /// The number of the message that the latest block belongs to.
    pub last_block: u64,
}

struct Message {
    number: u64,
    told: String,
    began: Instant,
    has_stream: bool,
    /// Its last delta was told.
    is_whole: bool,
    /// Deltas can add nothing, as we have had it from elsewhere.
    is_sealed: bool,
    /// Its id in the transcript, and the length of its blocks so far.
    blocks: Option<(Option<String>, usize)>,
}

/// Hook runs overlap, so deltas may arrive out of order.
struct Stream {
    id: String,
    next: u64,
    early: BTreeMap<u64, Delta>,
    message: Option<u64>,
}

impl Texts {
    pub fn delta(&mut self, delta: Delta, now: Instant) -> News {
        let index = self.streams.iter().position(|stream| stream.id == delta.message).unwrap_or_else(|| {
            self.streams.drain(..self.streams.len().saturating_sub(MOST_STREAMS - 1));
            self.streams.push_back(Stream {
                id: delta.message.clone(),
                next: 0,
                early: BTreeMap::new(),
                message: None,
            });
            self.streams.len() - 1
        });
        let stream = &mut self.streams[index];
        let start = delta.indexes.start;
        if start == stream.next || start > stream.next && stream.has_room() {
            stream.early.insert(start, delta);
        }
        let (mut text, mut is_last) = (String::new(), false);
        while let Some(delta) = stream.early.remove(&stream.next) {
            stream.next = delta.indexes.end;
            text += &delta.text;
            is_last = delta.is_last;
        }

        let message = match stream.message {
            Some(number) => self.messages.iter_mut().find(|message| message.number == number)?,
            None if text.is_empty() => return None,
            None => {
                let is_its = |it: &Message| !it.has_stream && now < it.began + DELTA_LAG && it.told.starts_with(&text);
                let position = self.messages.iter().position(is_its).unwrap_or_else(|| self.begin(now));
                self.streams[index].message = Some(self.messages[position].number);
                &mut self.messages[position]
            }
        };
        message.has_stream = true;
        if message.is_sealed || message.told.len() > LONGEST_STREAM {
            return None;
        }
        message.is_whole |= is_last;
        message.tell(&text)
    }

    pub fn block(&mut self, id: Option<String>, text: &str, now: Instant) -> News {
        let is_same =
            |message: &Message| id.is_some() && message.blocks.as_ref().is_some_and(|(known, _)| *known == id);
        let is_streamed = |(_, it): &(usize, &Message)| {
            it.blocks.is_none() && (it.told.starts_with(text) || !it.is_whole && text.starts_with(&it.told))
        };
        let closest = || {
            let streamed = self.messages.iter().enumerate().filter(is_streamed);
            streamed.min_by_key(|(_, it)| it.told.len().abs_diff(text.len())).map(|(position, _)| position)
        };
        let position = self.messages.iter().position(is_same).or_else(closest).unwrap_or_else(|| self.begin(now));
        let message = &mut self.messages[position];
        self.last_block = message.number;
        let (_, length) = message.blocks.get_or_insert((id, 0));
        let known = message.told.len().saturating_sub(*length);
        *length += text.len();
        message.is_sealed = true;
        message.tell(text.get(known..)?)
    }

    /// Whether the latest message is known to end as `text` does.
    pub fn ends_as(&self, text: &str) -> bool {
        let ending = text.trim_end().lines().last().unwrap_or_default();
        self.messages.back().is_some_and(|it| (it.is_whole || it.is_sealed) && it.told.trim_end().ends_with(ending))
    }

    /// A turn's last message, when neither usual source gave it whole. `has_begun`: some of it was told.
    pub fn complete(&mut self, text: &str, has_begun: bool, now: Instant) -> News {
        let position = if has_begun { self.messages.len().checked_sub(1)? } else { self.begin(now) };
        let message = &mut self.messages[position];
        let rest = text.strip_prefix(&message.told).filter(|_| !message.is_sealed)?;
        message.is_sealed = true;
        message.tell(rest)
    }

    pub fn keep_last(&mut self, count: usize) {
        self.messages.drain(..self.messages.len().saturating_sub(count));
    }

    /// The user's messages are numbered along with the assistant's.
    pub fn next_number(&mut self) -> u64 {
        self.numbered += 1;
        self.numbered
    }

    fn begin(&mut self, now: Instant) -> usize {
        let (number, told) = (self.next_number(), String::new());
        self.messages.push_back(Message {
            number,
            told,
            began: now,
            has_stream: false,
            is_whole: false,
            is_sealed: false,
            blocks: None,
        });
        self.messages.len() - 1
    }
}

impl Stream {
    fn has_room(&self) -> bool {
        let bytes: usize = self.early.values().map(|delta| delta.text.len()).sum();
        self.early.len() < MOST_EARLY_DELTAS && bytes < MOST_EARLY_BYTES
    }
}

impl Message {
    fn tell(&mut self, text: &str) -> News {
        self.told += text;
        (!text.is_empty()).then(|| (self.number, text.to_owned()))
    }
}
