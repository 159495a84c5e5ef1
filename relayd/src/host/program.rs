//! Runs another program, which may hang.

use std::io::{self, ErrorKind};
use std::process::{Output, Stdio};
use std::time::Duration;

use smol::io::AsyncWriteExt;
use smol::process::Command;

use super::clock::within;

const PATIENCE: Duration = Duration::from_secs(5);

/// A program that outlasts our patience is killed, and gives [`ErrorKind::TimedOut`].
pub fn run(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    run_within(PATIENCE, command, input)
}

pub fn run_within(patience: Duration, command: &mut Command, input: &[u8]) -> io::Result<Output> {
    smol::block_on(within(patience, output(command, input))).ok_or(ErrorKind::TimedOut)?
}

/// Dropping this kills the program.
pub async fn output(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    // Not every program reads its input.
    let feed = async { stdin?.write_all(input).await.ok() };
    smol::future::zip(child.output(), feed).await.0
}

/// What the program prints, whatever its exit status. `None` if it cannot be run.
pub fn ask(program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Option<String> {
    let output = run(Command::new(program).args(args).env("LC_ALL", "C"), b"").ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
