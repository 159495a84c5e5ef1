//! From the box's microphone to a query.

use std::time::{Duration, Instant};

use smol::channel::{self, Receiver, Sender};

/// Over a minute of audio, whatever the length of a packet.
const MOST_PACKETS: usize = 4096;
/// A box that we speak to just as its button goes down stops recording, and never says so.
const LONGEST_STALL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ListeningMode {
    /// While its button is held.
    Held,
    /// Until we speak. We find the end of the speech.
    Auto,
    /// Also while we speak.
    Always,
}

/// One recording's packets. They wait here from its very start, as "do it" is the end of "don't do it".
pub struct Capture {
    pub packets: Receiver<Vec<u8>>,
    pub since: Instant,
    pub is_held: bool,
}

#[derive(Default)]
pub struct Microphone {
    mode: Option<ListeningMode>,
    packets: Option<Sender<Vec<u8>>>,
    pub waiting: Option<Capture>,
    /// While a held button is owed packets: when we give up on them.
    pub stalls_at: Option<Instant>,
}

impl Microphone {
    pub fn is_on(&self) -> bool {
        self.mode.is_some()
    }

    /// Whether a press of the button has yet to be dealt with.
    pub fn is_held(&self) -> bool {
        self.waiting.as_ref().is_some_and(|capture| capture.is_held)
    }

    pub fn start(&mut self, mode: &str) {
        self.mode = Some(match mode {
            "manual" => ListeningMode::Held,
            "realtime" => ListeningMode::Always,
            _ => ListeningMode::Auto,
        });
        self.stalls_at = (self.mode == Some(ListeningMode::Held)).then(|| Instant::now() + LONGEST_STALL);
        self.begin_capture();
    }

    pub fn stop(&mut self) {
        (self.mode, self.packets, self.stalls_at) = (None, None, None);
    }

    /// False if far more comes than anybody can say.
    pub fn add(&mut self, packet: &[u8]) -> bool {
        self.stalls_at = self.stalls_at.map(|_| Instant::now() + LONGEST_STALL);
        !self.packets.as_ref().is_some_and(|it| it.try_send(packet.into()).is_err_and(|error| error.is_full()))
    }

    /// What the microphone picks up while we speak is our own voice.
    pub fn mute(&mut self) {
        if !self.is_held() {
            (self.mode, self.packets, self.waiting) =
                (self.mode.filter(|mode| *mode == ListeningMode::Always), None, None);
        }
    }

    /// In the other modes, the box says when it listens again.
    pub fn unmute(&mut self) {
        self.mute();
        self.go_on();
    }

    pub fn go_on(&mut self) {
        if self.waiting.is_none() && matches!(self.mode, Some(ListeningMode::Auto | ListeningMode::Always)) {
            self.begin_capture();
        }
    }

    fn begin_capture(&mut self) {
        let (sender, packets) = channel::bounded(MOST_PACKETS);
        self.packets = Some(sender);
        self.waiting =
            Some(Capture { packets, since: Instant::now(), is_held: self.mode == Some(ListeningMode::Held) });
    }
}
