//! Recordings in a query, and our voice after a text.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::devices::channel::Channel;
use crate::services::Services;
use crate::voice::{Input, Output, Speech, Voice};
use clv_core::conversation::{Heard, Say};
use clv_core::present::spoken::Medium;

/// The error is for the wearer.
pub async fn listen(audio: &Value, arrived: Instant, voice: &Voice) -> Result<Speech, String> {
    let bytes = crate::devices::from_base64(audio["data"].as_str().unwrap_or_default());
    let bytes = bytes.ok_or("The recording is not base64.")?;
    let kind = Input::of(audio["mime"].as_str().unwrap_or_default(), audio["rate"].as_u64());
    let speech = async { voice.listen(bytes, kind?, arrived).await };
    speech.await.map_err(|fault| fault.to_string())?.ok_or_else(|| "I heard no words.".into())
}

/// How a client wants to be spoken to.
#[derive(Clone, Copy)]
pub struct Playback {
    format: Output,
    /// The client has no screen, so a prompt reaches the wearer through our voice or not at all.
    is_only_way: bool,
}

pub struct Spoken {
    /// `data` and `mime`.
    pub fields: Value,
    pub length: Duration,
}

impl Playback {
    pub fn wanted(capabilities: &Value, voice: &Voice) -> Option<Self> {
        let listed = capabilities["audio_out"].as_array().filter(|_| voice.can_speak())?;
        let format = listed.iter().find_map(|mime| Output::of(mime.as_str()?))?;
        let has_screen = capabilities["display"] == true || super::screen(capabilities).is_some();
        Some(Self { format, is_only_way: !has_screen })
    }

    pub fn medium(self) -> Option<Medium> {
        self.is_only_way.then_some(Medium::OUR_VOICE)
    }

    /// Whether `say` counts as said only once it has been played.
    pub fn carries(self, say: &Say) -> bool {
        self.is_only_way && say.is_prompt()
    }

    /// Reports that the client has the audio of `say`, and will have played it by `ends`.
    pub fn report(self, say: &Say, ends: Instant, channel: &Channel) {
        channel.tell(Heard::Sounding { words: say.utterance().map_or("", |it| it.aloud()).into(), until: ends });
        if self.carries(say) {
            channel.playing(say, ends);
        }
    }

    /// `None` if that fails; the text has to do then.
    pub async fn speak(self, say: &Say, services: &'static Services) -> Option<Spoken> {
        let clip = services.voice.speak(say.utterance()?.aloud(), self.format).await.ok()?;
        let fields = json!({"data": BASE64_STANDARD.encode(clip.bytes), "mime": self.format.mime()});
        Some(Spoken { fields, length: clip.length })
    }
}
