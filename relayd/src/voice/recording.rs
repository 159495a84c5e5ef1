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
const CONTRAST: u32 = 2;
/// The shortest speech, in consecutive frames. Anything shorter is a click.
const SHORTEST_SPEECH: usize = 4;
/// Speech that starts within these may have begun before the microphone was on.
const LONGEST_GAP_IN_WORDS: usize = 8;
/// What is kept before speech, for a soft first word and to know the room by.
const LEAD_IN: usize = 75;

#[derive(Clone)]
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

    pub fn begins_in_speech(&self) -> bool {
        self.speech().is_some_and(|frames| frames.start < LONGEST_GAP_IN_WORDS)
    }

    /// How long ago somebody stopped speaking. Zero if nobody has.
    pub fn pause(&self) -> Duration {
        FRAME * self.speech().map_or(0, |frames| self.levels.len() - frames.end) as u32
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

fn samples(bytes: &[u8]) -> impl ExactSizeIterator<Item = i16> {
    bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes)
}

/// The level of the change over half a millisecond, which leaves out a cheap microphone's offset and most of
/// a car's rumble.
fn level(frame: &[u8]) -> u32 {
    let changes = samples(frame).zip(samples(&frame[16..])).map(|(early, late)| i64::from(late) - i64::from(early));
    let count = changes.len() as i64;
    (changes.map(|change| change.pow(2)).sum::<i64>() / count / 2).isqrt() as u32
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
    fn speech_is_found_in_a_loud_room_and_under_a_hum() {
        let mut random = fastrand::Rng::with_seed(1);
        let hum = |(at, sample): (usize, i16)| (sample + (5000.0 * (at as f32 / 50.0).sin()) as i16).to_le_bytes();
        let hummed = samples(&sound(&mut random, &[(400, 50), (200, 3000)])).enumerate().flat_map(hum).collect();
        for bytes in [hummed, sound(&mut random, &[(400, 2000), (200, 5000)])] {
            assert!(Recording::ending_at(Instant::now(), bytes).speech_began().is_some());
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
                assert!(recording.pause() < Duration::from_millis(800), "seed {seed}");
            }
            recording.add(&sound(&mut random, &[(20, room)]));
            assert_eq!(recording.pause(), Duration::from_millis(800), "seed {seed}");
            assert!(!recording.begins_in_speech() && recording.length() <= Duration::from_millis(2600), "seed {seed}");
            assert_eq!(recording.speech_began(), Some(start + Duration::from_millis(wait as u64)), "seed {seed}");
        }
    }
}
