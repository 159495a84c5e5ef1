//! Speech to text and back, in child processes or at an endpoint. Dropping a future ends its process.

mod endpoint;
mod ffmpeg;
pub mod opus;
mod recognise;
mod recording;
mod synthesise;

use std::fmt;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use smol::lock::Semaphore;
use smol::process::Command;

use crate::config::voice::Settings;
use crate::host::clock::within;
use crate::host::program;
use clv_core::present::spoken::CLIPPED;
use clv_core::present::text;
pub use ffmpeg::{Input, Output};
use recording::{LONGEST_RECORDING, Recording};

pub const LARGEST_RECORDING: usize = 6 << 20;
/// The time limit of one job, including its wait in the queue.
const PATIENCE: Duration = Duration::from_secs(120);
/// A model takes hundreds of megabytes, and several cores.
const MOST_AT_ONCE: usize = 2;

pub struct Voice {
    settings: Settings,
    recognitions: Semaphore,
    syntheses: Semaphore,
}

/// What somebody said.
pub struct Speech {
    pub text: String,
    pub began: Instant,
    /// The recording starts in the middle of it, so a "don't" may be missing.
    is_clipped: bool,
}

impl Speech {
    /// The text, with a mark if its start may be missing: for words that are sent unseen.
    pub fn marked(&self) -> String {
        if self.is_clipped { format!("{CLIPPED}{}", self.text) } else { self.text.clone() }
    }
}

pub struct Clip {
    pub bytes: Vec<u8>,
    pub length: Duration,
}

/// Why voice failed. The wearer reads or hears its text.
#[derive(Debug)]
pub enum Fault {
    NotSetUp,
    TooLong,
    Unreadable,
    Failed(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotSetUp => write!(formatter, "Voice is not set up. Run `clv voice setup`."),
            Self::TooLong => {
                write!(formatter, "A recording may last {} s and hold 6 MiB.", LONGEST_RECORDING.as_secs())
            }
            Self::Unreadable => write!(formatter, "The recording is not WAV, Ogg, MP3, MP4, WebM, FLAC or PCM audio."),
            Self::Failed(why) => write!(formatter, "Voice failed: {why}"),
        }
    }
}

impl std::error::Error for Fault {}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Voice {
    pub fn new(settings: Settings) -> Self {
        Self { settings, recognitions: Semaphore::new(MOST_AT_ONCE), syntheses: Semaphore::new(MOST_AT_ONCE) }
    }

    pub fn can_listen(&self) -> bool {
        self.settings.listen.is_some()
    }

    pub fn can_speak(&self) -> bool {
        self.settings.speak.is_some()
    }

    /// The words in a recording that `ended` then. `None` for silence and noise.
    pub async fn listen(&self, audio: Vec<u8>, kind: Input, ended: Instant) -> Result<Option<Speech>, Fault> {
        self.settings.listen.as_ref().ok_or(Fault::NotSetUp)?;
        let recording = queued(&self.recognitions, ffmpeg::decode(&self.settings.ffmpeg, audio, kind, ended)).await?;
        self.recognise(recording).await
    }

    async fn recognise(&self, recording: Recording) -> Result<Option<Speech>, Fault> {
        let recogniser = self.settings.listen.as_ref().ok_or(Fault::NotSetUp)?;
        // Given no speech, a recogniser makes some up.
        let Some(began) = recording.speech_began() else { return Ok(None) };
        let is_clipped = recording.begins_in_speech();
        let text = queued(&self.recognitions, recognise::run(recogniser, &self.settings.language, recording)).await?;
        Ok(text.map(|text| Speech { text, began, is_clipped }))
    }

    pub async fn speak(&self, text: &str, format: Output) -> Result<Clip, Fault> {
        let speaker = self.settings.speak.as_ref().ok_or(Fault::NotSetUp)?;
        queued(&self.syntheses, async {
            let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
            let spoken = folder.path().join("spoken.wav");
            synthesise::run(speaker, text, &spoken).await?;
            ffmpeg::encode(&self.settings.ffmpeg, &spoken, format).await
        })
        .await
    }
}

async fn queued<T>(turns: &Semaphore, job: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let done = within(PATIENCE, async {
        let _turn = turns.acquire().await;
        Box::pin(job).await
    });
    let result = done.await.unwrap_or_else(|| Err(Fault::Failed(format!("it took over {} s", PATIENCE.as_secs()))));
    if let Err(Fault::Failed(why)) = &result {
        log::warn!("voice failed: {why}");
    }
    result
}

/// What `command` prints, if it succeeds.
async fn run(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Fault> {
    let output = program::output(command, input).await.map_err(|error| cannot_run(command, &error))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let last_words = text::clipped(complaint.trim().lines().last().unwrap_or_default(), 200);
    Err(Fault::Failed(format!("{} ended with {}: {last_words}", command.get_program().display(), output.status)))
}

fn cannot_run(command: &Command, error: &std::io::Error) -> Fault {
    Fault::Failed(format!("cannot run {}: {error}; run `clv voice setup`", command.get_program().display()))
}
