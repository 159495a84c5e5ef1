//! From what the conversation says to the box's speaker.

use std::pin::pin;
use std::time::{Duration, Instant};

use serde_json::json;
use smol::Timer;

use super::socket::{End, Speakerbox};
use crate::net::Closed;
use crate::voice::{Fault, Output, opus};
use clv_core::conversation::{Heard, Say};

/// How far we send ahead of the clock. The box holds 2.4 s, and drops the rest.
const LEAD: Duration = Duration::from_millis(600);
/// The box clears its display when we stop speaking or hang up.
const TIME_TO_READ: Duration = Duration::from_secs(3);
const NEVER: Duration = Duration::from_secs(365 * 24 * 3600);

impl Speakerbox {
    pub async fn play(&mut self, say: Say) -> Result<(), End> {
        let Some(say) = self.channel.recheck(say) else { return Ok(()) };
        let Some(utterance) = say.utterance() else { return Ok(()) };
        self.start_speaking().await?;
        self.send(json!({"type": "tts", "state": "sentence_start", "text": utterance.text})).await?;
        let services = self.channel.services;
        let packets = match self.unless_cut_off(&say, services.voice.speak(utterance.aloud(), Output::Opus)).await? {
            Some(Ok(clip)) => opus::packets(&clip),
            Some(Err(fault)) => {
                self.abandon(&say);
                return self.complain(&fault).await;
            }
            None => return Ok(()),
        };
        let mut played_by = Instant::now();
        for packet in packets {
            if self.unless_cut_off(&say, Timer::at(played_by - LEAD)).await?.is_none() {
                return Ok(());
            }
            self.socket.send_binary(self.framing.wrap(&packet)).await?;
            (self.last_activity, played_by) = (Instant::now(), played_by.max(Instant::now()) + opus::PACKET_LENGTH);
        }
        if let Some(ends) = self.unless_cut_off(&say, Timer::at(played_by)).await? {
            self.channel.playing(&say, ends);
            self.channel.ping_after(&mut self.socket, &say).await?;
        }
        Ok(())
    }

    /// `None` once the user has stopped us, or `say` is a prompt that has closed. A message then stays in the outbox.
    async fn unless_cut_off<T>(&mut self, say: &Say, work: impl Future<Output = T>) -> Result<Option<T>, End> {
        let mut work = pin!(work);
        while self.is_speaking && self.channel.is_current(say) {
            if let Some(outcome) = self.step(&mut work).await? {
                return Ok(Some(outcome));
            }
        }
        if matches!(say, Say::Reply { .. }) && !say.is_prompt() {
            self.channel.delivered(say);
        }
        self.abandon(say);
        Ok(None)
    }

    /// Reports a prompt as playing for ever: it can then be put again, and no speech counts as its answer.
    fn abandon(&self, say: &Say) {
        if say.is_prompt() {
            self.channel.playing(say, Instant::now() + NEVER);
        }
    }

    /// Shows the fault in speaking mode, so that the box starts afresh, and we do not take the rest of a sentence for a whole one.
    pub async fn complain(&mut self, fault: &Fault) -> Result<(), End> {
        self.channel.tell(Heard::Aside);
        self.start_speaking().await?;
        self.alert("Error", &fault.to_string(), "sad").await?;
        let read_by = Instant::now() + TIME_TO_READ;
        while self.is_speaking && self.step(Timer::at(read_by)).await?.is_none() {}
        Ok(())
    }

    pub async fn start_speaking(&mut self) -> Result<(), Closed> {
        if std::mem::replace(&mut self.is_speaking, true) {
            return Ok(());
        }
        self.microphone.mute();
        self.send(json!({"type": "tts", "state": "start"})).await
    }

    pub async fn stop_speaking(&mut self) -> Result<(), Closed> {
        if !std::mem::take(&mut self.is_speaking) {
            return Ok(());
        }
        self.is_waiting = false;
        self.microphone.unmute();
        self.send(json!({"type": "tts", "state": "stop"})).await
    }
}
