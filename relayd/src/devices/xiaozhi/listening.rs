//! Turns what the box has recorded into words.

use std::cell::Cell;
use std::pin::pin;
use std::time::Instant;

use serde_json::json;
use smol::{Timer, future};

use super::socket::{End, Speakerbox};
use crate::agents;
use crate::voice::opus::Recognition;
use crate::voice::{Fault, Voice};
use clv_core::conversation::Heard;

use super::microphone::Capture;

impl Speakerbox {
    pub async fn listen(&mut self, capture: Capture) -> Result<(), End> {
        let (services, was_held) = (self.channel.services, capture.is_held);
        let Some(recorded) = self.record(capture, &services.voice).await? else { return Ok(()) };
        match &recorded {
            Ok(_) => self.microphone.go_on(),
            // Without ffmpeg, an open microphone would fail for ever.
            Err(fault @ Fault::Failed(_)) => return Err(self.give_up(fault).await),
            Err(_) => {}
        }
        let mut recognised = pin!(async { recorded?.await });
        // Pressing again takes the words back.
        while !self.microphone.is_held() {
            match self.step(&mut recognised).await? {
                None => continue,
                Some(Ok(None)) if was_held && self.queue.is_empty() => {
                    self.alert(agents::names().unspecified(), "I heard no words.", "confused").await?;
                }
                Some(Ok(None)) => {}
                Some(Ok(Some(speech))) => {
                    let (text, began) = (speech.marked(), Some(speech.began));
                    self.channel.tell(Heard::Query { turn: String::new(), text, photo: None, began });
                    self.is_waiting = true;
                    self.send(json!({"type": "stt", "text": speech.text})).await?;
                    self.send(json!({"type": "llm", "emotion": "thinking", "text": "🤔"})).await?;
                    self.start_speaking().await?;
                }
                Some(Err(fault)) => self.complain(&fault).await?,
            }
            break;
        }
        Ok(())
    }

    /// `None` if the box starts over or stalls, or we have something to say before anybody has begun to speak.
    async fn record<'a>(
        &mut self,
        capture: Capture,
        voice: &'a Voice,
    ) -> Result<Option<Result<Recognition<'a>, Fault>>, End> {
        let has_speech = Cell::new(false);
        let mut recorded = pin!(voice.record(capture.packets, capture.since, !capture.is_held, &has_speech));
        while self.microphone.waiting.is_none() && (capture.is_held || has_speech.get() || self.queue.is_empty()) {
            let stall = self.microphone.stalls_at.map_or_else(Timer::never, Timer::at);
            let stalled = async {
                stall.await;
                None
            };
            match self.step(future::or(async { Some(recorded.as_mut().await) }, stalled)).await? {
                Some(None) => {
                    self.microphone.stop();
                    break;
                }
                Some(recorded) => return Ok(recorded),
                None => {}
            }
            if has_speech.get() {
                self.last_activity = Instant::now();
            }
        }
        self.microphone.go_on();
        Ok(None)
    }
}
