//! `clv voice`: lets devices hear prompts and say the answers.

mod engines;
mod models;

use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::output::{self, GOOD, say};
use super::{guard, running};
use crate::config::Config;
use crate::config::voice::Settings;
use crate::service_manager as service;
use crate::store::Folders;
use crate::voice::{Input, Output, Voice};
use clv_core::conversation::words;

const SENTENCE: &str = "Please run the tests again and tell me what happened.";
/// A small model may get a word or two of a synthetic voice wrong.
const LIKENESS: f64 = 0.7;

/// Hear prompts and say the answers, with speech recognised and made on this machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clv voice setup")]
pub struct Args {
    #[command(subcommand)]
    action: VoiceCommand,
}

#[derive(clap::Subcommand)]
enum VoiceCommand {
    /// Find the programs, fetch a model, and test that a spoken sentence is heard. Run it again to test or to change
    #[command(after_help = "Examples:\n  clv voice setup\n  clv voice setup --model small.en --speaker espeak\n  \
        clv voice setup --listen-url http://127.0.0.1:8000/v1 --model whisper-1")]
    Setup(Box<engines::VoiceOptions>),
    /// Turn voice off. Models stay on disk
    #[command(after_help = "Example:\n  clv voice off")]
    Off,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    let before = Config::load(folders)?.voice;
    match args.action {
        VoiceCommand::Setup(options) => {
            // Whatever recognises speech can say yes to a prompt.
            guard::refuse_agent("voice setup")?;
            let settings = engines::choose(&options, &before, folders)?;
            smol::block_on(round_trip(settings.clone())).context("nothing was changed")?;
            Config::set_table(folders, "voice", &settings)?;
            say(format_args!("{GOOD}Voice is on.{GOOD:#}"))?;
        }
        VoiceCommand::Off => {
            Config::set(folders, "voice", None)?;
            say(format_args!(
                "Voice is off. Any models that were fetched are in {}",
                models::folder(folders).display()
            ))?;
        }
    }
    // The service follows the file by itself.
    if Config::load(folders)?.voice != before
        && running::status(folders)?.is_some()
        && service::inspect(folders).pid.is_none()
    {
        output::note("Restart the daemon that you started by hand, as it reads its config only then.");
    }
    Ok(())
}

/// Through Opus, which not every ffmpeg can make, and in English, which our own sentences are in.
async fn round_trip(settings: Settings) -> Result<()> {
    let names =
        settings.speak.as_ref().zip(settings.listen.as_ref()).map(|(speak, listen)| (speak.name(), listen.name()));
    let (speaker, recogniser) = names.context("voice needs both a speaker and a recogniser")?;
    let (voice, start) = (Voice::new(Settings { language: "en".into(), ..settings.clone() }), Instant::now());
    let clip = voice.speak(SENTENCE, Output::Opus).await?;
    let spoken = Instant::now();
    say(format_args!("Said with {speaker}, in {:.1} s: {SENTENCE}", (spoken - start).as_secs_f32()))?;
    let heard = voice.listen(clip.bytes, Input::Container, spoken).await?.map(|speech| speech.text).unwrap_or_default();
    say(format_args!("Heard with {recogniser}, in {:.1} s: {heard}", spoken.elapsed().as_secs_f32()))?;
    ensure!(
        strsim::normalized_levenshtein(&words::normalise(&heard), &words::normalise(SENTENCE)) >= LIKENESS,
        "that is not what was said; try a larger --model, or another --speaker"
    );
    Ok(())
}
