//! From words to a sound file. They go in on stdin, where no other user sees them and none is an option.

use std::path::Path;

use smol::process::Command;

use super::{Fault, endpoint};
use crate::config::voice::Speaker;
use clv_core::present::text;

pub async fn run(speaker: &Speaker, words: &str, file: &Path) -> Result<(), Fault> {
    let words = plain(words);
    let start = |program: &Path, options: &[&str], voice: &Option<String>| {
        let mut command = Command::new(program);
        command.args(voice.iter().flat_map(|voice| ["-v", voice])).args(options).arg(file);
        command
    };
    let mut command = match speaker {
        Speaker::Endpoint(server) => return Ok(std::fs::write(file, endpoint::speak(server, words).await?)?),
        Speaker::Say { program, voice } => start(program, &["--data-format=LEI16@22050", "-f", "-", "-o"], voice),
        Speaker::Espeak { program, voice } => start(program, &["-b", "1", "--stdin", "-w"], voice),
        Speaker::Piper { program, model } => {
            let mut piper = start(program, &["-f"], &None);
            // Piper's ONNX runtime would otherwise make an id for this machine, and collect reports for Microsoft.
            piper.arg("-m").arg(model).env("ORT_DISABLE_TELEMETRY", "1");
            piper
        }
    };
    super::run(&mut command, words.as_bytes()).await.map(drop)
}

/// The text as one line, with no markup. Every engine reads `[[…]]` as orders, such as to fall silent.
fn plain(words: &str) -> String {
    let sentence = |line: &str| {
        let stop = if line.ends_with(['.', '?', '!', ':', ',', '…']) { "" } else { "." };
        text::line(line).replace('[', "(").replace(']', ")") + stop
    };
    words.lines().map(str::trim).filter(|line| !line.is_empty()).map(sentence).collect::<Vec<_>>().join(" ")
}
