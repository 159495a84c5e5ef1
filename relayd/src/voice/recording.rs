//! Sound as a recogniser takes it, and where the speech in it is. Pure.

use std::io::Cursor;
use std::ops::Range;
use std::time::{Duration, Instant};

use hound::{SampleFormat, WavSpec, WavWriter};

pub const RATE: u32 = 16_000;
pub const LONGEST_RECORDING: Duration = Duration::from_secs(60);

const FRAME: Duration = Duration::from_millis(20);
const FRAME_BYTES: usize = 640;
/// Levels are the RMS of 16-bit samples. Under this is a muted microphone, which says nothing of the room.
const MUTED: u32 = 8;
const FAINTEST_SPEECH: u32 = 100;
/// How many times louder than the room a voice is.
const CONTRAST: u32 = 3;
/// In frames on end. Anything shorter is a click.
const SHORTEST_SPEECH: usize = 4;
const PAUSE: usize = 40;
/// What is kept before speech, for a soft first word and to know the room by.
const LEAD_IN: usize = 75;

pub struct Recording {
    /// Mono, 16-bit, little-endian, at [`RATE`].
    bytes: Vec<u8>,
    levels: Vec<u32>,
    start: Instant,
}

impl Recording {
    pub fn starting_at(start: Instant) -> Self {
        Self { bytes: Vec::new(), levels: Vec::new(), start }
    }

    pub fn ending_at(end: Instant, bytes: Vec<u8>) -> Self {
        let mut whole = Self { bytes, ..Self::starting_at(end) };
        whole.add(&[]);
        Self { start: end - whole.length(), ..whole }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.levels.extend(self.bytes[self.levels.len() * FRAME_BYTES..].chunks_exact(FRAME_BYTES).map(level));
    }

    pub fn length(&self) -> Duration {
        FRAME * self.levels.len() as u32
    }

    pub fn speech_began(&self) -> Option<Instant> {
        self.speech().map(|frames| self.start + FRAME * frames.start as u32)
    }

    /// Whether somebody has spoken, and stopped.
    pub fn ends_in_pause(&self) -> bool {
        self.speech().is_some_and(|frames| frames.end + PAUSE <= self.levels.len())
    }

    /// For a microphone that stays open: the wait for speech does not count towards the limit.
    pub fn drop_waiting(&mut self) {
        let stale = self.speech().map_or(self.levels.len(), |frames| frames.start).saturating_sub(LEAD_IN);
        self.levels.drain(..stale);
        self.bytes.drain(..stale * FRAME_BYTES);
        self.start += FRAME * stale as u32;
    }

    pub fn wav(&self) -> Vec<u8> {
        let spec = WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let mut wav = Cursor::new(Vec::with_capacity(self.bytes.len() + 64));
        let written = WavWriter::new(&mut wav, spec).and_then(|mut writer| {
            samples(&self.bytes).try_for_each(|sample| writer.write_sample(sample))?;
            writer.finalize()
        });
        written.expect("memory takes every write");
        wav.into_inner()
    }

    /// The frames from the first speech to the last. Steady noise has none, however loud.
    fn speech(&self) -> Option<Range<usize>> {
        let mut audible: Vec<_> = self.levels.iter().copied().filter(|&level| level > MUTED).collect();
        let tenth = audible.len().checked_sub(1)? / 10;
        let threshold = FAINTEST_SPEECH.max(CONTRAST * *audible.select_nth_unstable(tenth).1);
        let is_speech = |run: &[u32]| run.iter().all(|&level| level > threshold);
        let runs = || self.levels.windows(SHORTEST_SPEECH);
        Some(runs().position(is_speech)?..runs().rposition(is_speech)? + SHORTEST_SPEECH)
    }
}

fn samples(bytes: &[u8]) -> impl ExactSizeIterator<Item = i16> + Clone {
    bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes)
}

/// About its mean, as cheap microphones have an offset.
fn level(frame: &[u8]) -> u32 {
    let samples = samples(frame).map(i64::from);
    let count = samples.len() as i64;
    let mean = samples.clone().sum::<i64>() / count;
    (samples.map(|sample| (sample - mean).pow(2)).sum::<i64>() / count).isqrt() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noise, by milliseconds and amplitude.
    fn sound(random: &mut fastrand::Rng, parts: &[(usize, i16)]) -> Vec<u8> {
        let amplitudes = parts.iter().flat_map(|&(ms, amplitude)| std::iter::repeat_n(amplitude, 16 * ms));
        amplitudes.flat_map(|amplitude| random.i16(-amplitude..=amplitude).to_le_bytes()).collect()
    }

    #[test]
    fn silence_steady_noise_and_clicks_hold_no_speech() {
        let mut random = fastrand::Rng::with_seed(1);
        for parts in
            [&[][..], &[(900, 0)], &[(900, 20_000)], &[(300, 0), (600, 9000)], &[(400, 50), (40, 30_000), (400, 50)]]
        {
            assert_eq!(
                Recording::ending_at(Instant::now(), sound(&mut random, parts)).speech_began(),
                None,
                "{parts:?}"
            );
        }
    }

    #[test]
    fn speech_is_dated_and_ended_however_it_is_cut_into_pieces() {
        for seed in 0..10 {
            let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
            let (wait, room) = (20 * random.usize(10..200), random.i16(20..1000));
            let mut rest = &sound(&mut random, &[(wait, room), (300, 8000), (780, room)])[..];
            let mut recording = Recording::starting_at(start);
            while let Some(piece) = rest.split_off(..random.usize(1..4000).min(rest.len())).filter(|it| !it.is_empty())
            {
                recording.add(piece);
                recording.drop_waiting();
                assert!(!recording.ends_in_pause(), "seed {seed}");
            }
            recording.add(&sound(&mut random, &[(20, room)]));
            assert!(recording.ends_in_pause() && recording.length() <= Duration::from_millis(2600), "seed {seed}");
            assert_eq!(recording.speech_began(), Some(start + Duration::from_millis(wait as u64)), "seed {seed}");
        }
    }
}
