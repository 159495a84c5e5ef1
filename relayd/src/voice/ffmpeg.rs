//! From any recording to samples, and from a speaker's file to what a device plays.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use smol::process::Command;

use super::recording::{LONGEST_RECORDING, RATE, Recording};
use super::{Clip, Fault, LARGEST_RECORDING};
use crate::host::thread;

/// Left to itself, ffmpeg would take a playlist, and open whatever that names.
const CONTAINERS: &str = "wav,ogg,mp3,mov,matroska,flac";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Mono, 16-bit, little-endian.
    Pcm { rate: u32 },
    /// A file that says for itself what it holds.
    Container,
}

impl Input {
    /// `rate` is for PCM, where the type has no such parameter.
    pub fn of(mime: &str, rate: Option<u64>) -> Result<Self, Fault> {
        let mime = mime.to_ascii_lowercase();
        let mut parts = mime.split(';').map(str::trim);
        if parts.next() != Some("audio/pcm") {
            return Ok(Self::Container);
        }
        let named = parts.find_map(|part| part.strip_prefix("rate=")).map(|rate| rate.parse().unwrap_or(0));
        match named.or(rate).unwrap_or(RATE.into()) {
            rate @ 8000..=48_000 => Ok(Self::Pcm { rate: rate as u32 }),
            _ => Err(Fault::Unreadable),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Mp3,
    /// In Ogg, as [`super::opus`] describes it.
    Opus,
    Wav,
}

impl Output {
    pub fn of(mime: &str) -> Option<Self> {
        let kind = mime.split(';').next()?.trim();
        [Self::Mp3, Self::Opus, Self::Wav].into_iter().find(|format| format.mime().eq_ignore_ascii_case(kind))
    }

    pub fn mime(self) -> &'static str {
        match self {
            Self::Mp3 => "audio/mpeg",
            Self::Opus => "audio/ogg",
            Self::Wav => "audio/wav",
        }
    }

    fn options(self) -> &'static str {
        match self {
            Self::Mp3 => "-f mp3 -b:a 48k",
            Self::Opus => "-f ogg -c:a libopus -b:a 32k -frame_duration 60",
            Self::Wav => "-f wav",
        }
    }
}

fn command(ffmpeg: &Path, options: &str) -> Command {
    let mut command = Command::new(ffmpeg);
    command.args(["-nostdin", "-loglevel", "error"]).args(options.split(' ')).kill_on_drop(true);
    command
}

/// Prints the samples of what `options` open.
pub(super) fn decoder(ffmpeg: &Path, options: &str) -> Command {
    let mut command = command(ffmpeg, &format!("{options} -vn -ac 1 -ar {RATE} -f s16le"));
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

pub(super) async fn decode(ffmpeg: &Path, audio: Vec<u8>, kind: Input, ended: Instant) -> Result<Recording, Fault> {
    let samples = match kind {
        _ if audio.len() > LARGEST_RECORDING => return Err(Fault::TooLong),
        Input::Pcm { rate: RATE } => audio,
        Input::Pcm { rate } => convert(ffmpeg, &format!("-f s16le -ar {rate}"), audio).await?,
        Input::Container => convert(ffmpeg, &format!("-format_whitelist {CONTAINERS}"), audio).await?,
    };
    // A recording is never cut short: the end of a sentence may reverse its beginning.
    Some(Recording::ending_at(ended, samples)).filter(|it| it.length() <= LONGEST_RECORDING).ok_or(Fault::TooLong)
}

async fn convert(ffmpeg: &Path, options: &str, audio: Vec<u8>) -> Result<Vec<u8>, Fault> {
    // MP4 needs to seek. This file has no name, so not even a crash leaves it behind.
    let file = thread::run(move || {
        let mut file = tempfile::tempfile()?;
        file.write_all(&audio).and(file.rewind()).map(|()| file)
    });
    let mut command = decoder(ffmpeg, &format!("{options} -i /dev/stdin -t {}", LONGEST_RECORDING.as_secs() + 1));
    let output = command.arg("pipe:1").stdin(file.await?).output().await;
    let output = output.map_err(|error| super::cannot_run(&command, &error))?;
    if output.status.success() { Ok(output.stdout) } else { Err(Fault::Unreadable) }
}

pub(super) async fn encode(ffmpeg: &Path, spoken: &Path, format: Output) -> Result<Clip, Fault> {
    // Write to a file, as ffmpeg goes back to put the length in the header.
    let encoded = spoken.with_file_name("encoded");
    let mut command = command(ffmpeg, &format!("-format_whitelist {CONTAINERS} -i"));
    command.arg(spoken).args(["-ac", "1", "-ar", "24000"]).args(format.options().split(' ')).arg(&encoded);
    // A second output, of one byte to the millisecond, measures it.
    let ticks = super::run(command.args("-ac 1 -ar 1000 -f u8 pipe:1".split(' ')), &[]).await?;
    if ticks.is_empty() {
        return Err(Fault::Failed("the speaker made no sound".into()));
    }
    Ok(Clip { bytes: std::fs::read(encoded)?, length: Duration::from_millis(ticks.len() as u64) })
}
