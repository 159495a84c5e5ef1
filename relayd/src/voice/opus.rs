//! Bare Opus packets, as voice boxes send and play them. ffmpeg takes and gives them wrapped in Ogg.

use std::cell::Cell;
use std::io::Cursor;
use std::process::Stdio;
use std::time::{Duration, Instant};

use futures_util::future::{Either, FutureExt, LocalBoxFuture};
use ogg::{PacketReader, PacketWriteEndInfo, PacketWriter};
use smol::channel::Receiver;
use smol::future;
use smol::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};
use smol::stream::{self, StreamExt};

use super::{Clip, Fault, LONGEST_RECORDING, Recording, Speech, Voice, ffmpeg};

/// The sample rate of what we play.
pub const RATE: u32 = 24_000;
pub const PACKET_LENGTH: Duration = Duration::from_millis(60);
/// RFC 7845's two headers: version 1, one channel, nothing to skip, 16 kHz; and no comments.
const HEADERS: [&[u8]; 2] = [b"OpusHead\x01\x01\0\0\x80\x3e\0\0\0\0\0", b"OpusTags\0\0\0\0\0\0\0\0"];
/// Ogg counts time at 48 kHz. For raw samples ffmpeg only needs it to grow.
const TICKS_PER_PACKET: u64 = 2880;
/// Recognition starts at this pause. It starts over if the speaker goes on before it is done, up to the longer one.
const PAUSE: Duration = Duration::from_millis(800);
const FINAL_PAUSE: Duration = Duration::from_secs(2);

pub type Recognition<'a> = LocalBoxFuture<'a, Result<Option<Speech>, Fault>>;

pub fn packets(clip: &Clip) -> Vec<Vec<u8>> {
    let mut reader = PacketReader::new(Cursor::new(&clip.bytes));
    std::iter::from_fn(|| reader.read_packet().ok()?).skip(HEADERS.len()).map(|packet| packet.data).collect()
}

impl Voice {
    /// Decodes packets as they come, so that nothing is left to do when the speech ends. That is when `packets`
    /// closes or, `until_pause`, when the speaker pauses. `has_speech` says meanwhile whether they have begun.
    pub async fn record(
        &self,
        packets: Receiver<Vec<u8>>,
        since: Instant,
        until_pause: bool,
        has_speech: &Cell<bool>,
    ) -> Result<Recognition<'_>, Fault> {
        let mut recording = Recording::starting_at(since);
        let mut command = ffmpeg::decoder(&self.settings.ffmpeg, "-probesize 32 -analyzeduration 1 -f ogg -i pipe:0");
        let child = command.args(["-flush_packets", "1", "pipe:1"]).stdin(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| super::cannot_run(&command, &error))?;
        let (input, mut samples) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let write = async {
            let _ = wrap(packets.clone(), input).await;
            future::pending().await
        };
        let read = async {
            let (mut piece, mut early) = (vec![0; 4096], None::<Recognition>);
            while !until_pause || recording.pause() < FINAL_PAUSE {
                let recognised = async { if let Some(it) = &mut early { it.await } else { future::pending().await } };
                match future::or(samples.read(&mut piece).map(Either::Left), recognised.map(Either::Right)).await {
                    Either::Right(speech) => return Ok(future::ready(speech).boxed_local()),
                    Either::Left(size) => match size? {
                        0 if packets.is_closed() && packets.is_empty() => break,
                        0 => return Err(Fault::Unreadable),
                        size => recording.add(&piece[..size]),
                    },
                }
                if until_pause {
                    recording.drop_waiting();
                    has_speech.set(recording.speech_began().is_some());
                    let begin = || self.recognise(recording.clone()).boxed_local();
                    early = (recording.pause() >= PAUSE).then(|| early.unwrap_or_else(begin));
                }
                if recording.length() > LONGEST_RECORDING {
                    return Err(Fault::TooLong);
                }
            }
            Ok(early.unwrap_or_else(|| self.recognise(recording).boxed_local()))
        };
        future::or(read, write).await
    }
}

/// One page to a packet, as ffmpeg waits for a page to be whole.
async fn wrap(packets: Receiver<Vec<u8>>, mut pipe: impl AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut all = std::pin::pin!(stream::iter(HEADERS.map(<[u8]>::to_vec)).chain(packets).enumerate());
    let mut ogg = PacketWriter::new(Vec::new());
    while let Some((index, packet)) = all.next().await {
        let time = (index as u64).saturating_sub(1) * TICKS_PER_PACKET;
        ogg.write_packet(packet, 0, PacketWriteEndInfo::EndPage, time)?;
        pipe.write_all(&std::mem::take(ogg.inner_mut())).await?;
    }
    Ok(())
}
