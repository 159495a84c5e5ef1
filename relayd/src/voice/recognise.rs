//! From a recording to its words.

use std::time::Duration;

use smol::process::Command;

use super::{Fault, Recording, endpoint};
use crate::config::voice::Recogniser;
use clv_core::present::text;

/// Whisper pads all speech to 30 s. Half of that takes half the time; much less, and it mishears or repeats itself.
const HALF_CONTEXT: [&str; 2] = ["--audio-ctx", "768"];
const FITS_HALF_CONTEXT: Duration = Duration::from_secs(10);
/// What Whisper makes of a cough or a door, having learnt from subtitles.
const PHANTOMS: [&str; 6] = ["", "you", "bye", "thank you", "thanks for watching", "thank you for watching"];

/// `None` if it heard only sounds.
pub async fn run(recogniser: &Recogniser, language: &str, recording: Recording) -> Result<Option<String>, Fault> {
    let printed = match recogniser {
        Recogniser::Endpoint(server) => endpoint::transcribe(server, language, recording.wav()).await?,
        Recogniser::Whisper { program, model } => {
            let mut whisper = Command::new(program);
            whisper.arg("--model").arg(model).args(["--language", language, "--no-timestamps", "--no-prints"]);
            whisper.args(HALF_CONTEXT.into_iter().filter(|_| recording.length() <= FITS_HALF_CONTEXT));
            whisper.args(["--file", "-", "--output-txt", "--output-file", "-"]);
            String::from_utf8_lossy(&super::run(&mut whisper, &recording.wav()).await?).into_owned()
        }
    };
    Ok(words(&printed))
}

fn words(printed: &str) -> Option<String> {
    let text = printed.replace("[BLANK_AUDIO]", " ").split_whitespace().collect::<Vec<_>>().join(" ");
    // "[Music]", "(door closes)", "*yeah*"
    let is_caption = text.starts_with(['[', '(', '*', '♪']);
    let is_phantom = PHANTOMS.contains(&text.to_lowercase().trim_matches(|c: char| !c.is_alphanumeric()));
    let has_more = || text.rsplit([']', ')', '*', '♪']).next().is_some_and(|rest| rest.contains(char::is_alphanumeric));
    (!is_phantom && (!is_caption || has_more())).then(|| text::line(&text))
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn captions_and_phantoms_are_no_words() {
        for printed in ["\n", " [BLANK_AUDIO]\n", " (yes)", "[Music] [Applause].", "♪ Yes ♪", " *sure*", " You", "..."]
        {
            assert_eq!(words(printed), None, "{printed:?}");
        }
        assert_eq!(words("\n Yes.\n [BLANK_AUDIO]\n").unwrap(), "Yes.");
        assert_eq!(words("(sighs) Run it\n again").unwrap(), "(sighs) Run it again");
    }
}
