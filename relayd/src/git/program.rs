//! Finds the `git` program, and runs it within limits of time and output.

use std::env;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clv_core::present::{secrets, text};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::host::macos;

/// For all the runs that one task takes.
const TIME_LIMIT: Duration = Duration::from_secs(15);
const MOST_OUTPUT: usize = 16 << 20;
const MOST_ERRORS: usize = 16 << 10;
const LONGEST_COMPLAINT: usize = 200;
const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Without the Command Line Tools, this one opens a dialog that offers them.
const APPLES_STUB: &str = "/usr/bin/git";

pub struct Git {
    program: PathBuf,
    pub deadline: Instant,
}

pub struct Printed {
    pub bytes: Vec<u8>,
    /// Git had more to say, and was stopped.
    pub is_cut: bool,
}

impl Git {
    pub fn find() -> Result<Self> {
        let path = env::var_os("PATH").unwrap_or_else(|| USUAL_PATH.into());
        let deadline = Instant::now() + time_limit();
        // A relative folder would be one of the repository's.
        let folders = env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute()))?;
        let has_tools = || {
            let mut ask = Command::new("xcode-select");
            ask.arg("-p").env("PATH", &folders).stdout(Stdio::null()).stderr(Stdio::null());
            ask.status().is_ok_and(|status| status.success())
        };
        let is_real = |git: &PathBuf| !macos::is_host() || git != Path::new(APPLES_STUB) || has_tools();
        let program = which::which_in_global("git", Some(&folders)).ok().and_then(|mut found| found.find(is_real));
        let advice = if macos::is_host() { "Run xcode-select --install there" } else { "Install it there" };
        Ok(Self { program: program.with_context(|| format!("The computer has no git. {advice}."))?, deadline })
    }

    /// With none of our environment, as many variables steer git.
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().current_dir(folder).arg("--no-pager");
        for name in ["PATH", "HOME", "XDG_CONFIG_HOME", "DEVELOPER_DIR"] {
            command.envs(env::var_os(name).map(|value| (name, value)));
        }
        command.envs([("LC_ALL", "C"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")]);
        command
    }

    /// All that it prints.
    pub fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        let printed = self.run_until(command, MOST_OUTPUT)?;
        ensure!(!printed.is_cut, "Too many files have changed to list them.");
        Ok(printed.bytes)
    }

    /// Git's way to say "none" is a silent exit with 1, which here prints nothing.
    pub fn run_until(&self, command: &mut Command, most: usize) -> Result<Printed> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| anyhow::anyhow!("Cannot run git: {error}."))?;
        let outputs = self.read_outputs(&mut child, most);
        if !outputs.as_ref().is_ok_and(|[bytes, _]| bytes.len() <= most) {
            let _ = child.kill();
        }
        let status = child.wait()?;
        let [bytes, errors] = outputs?;
        let is_cut = bytes.len() > most;
        if is_cut || status.success() || status.code() == Some(1) && errors.is_empty() {
            return Ok(Printed { bytes, is_cut });
        }
        let errors = String::from_utf8_lossy(&errors);
        if errors.contains("dubious ownership") || errors.contains("unsafe repository") {
            bail!("Git does not trust this repository, as another user owns it. Add it to git's safe.directory.");
        }
        let complaint = errors.lines().find_map(|line| line.strip_prefix("fatal: ")).or(errors.lines().next());
        let complaint = complaint.map_or_else(|| status.to_string(), |line| secrets::masked(line).into_owned());
        bail!("Git failed: {}", text::clipped(&complaint, LONGEST_COMPLAINT))
    }

    /// Its standard output and error. `host::program` bounds neither, and leaves threads behind.
    fn read_outputs(&self, child: &mut Child, most: usize) -> Result<[Vec<u8>; 2]> {
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let mut open: Vec<_> = pipes.into_iter().flatten().map(io::PipeReader::from).enumerate().collect();
        let (mut outputs, mut buffer) = ([Vec::new(), Vec::new()], vec![0; 64 << 10]);
        while !open.is_empty() && outputs[0].len() <= most {
            let left = self.deadline.checked_duration_since(Instant::now());
            let left = Timespec::try_from(left.context("Git did not finish in time, and was stopped.")?)?;
            let mut waiting: Vec<_> = open.iter().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN)).collect();
            rustix::io::retry_on_intr(|| poll(&mut waiting, Some(&left)))?;
            let Some(ready) = waiting.iter().position(|pipe| !pipe.revents().is_empty()) else { continue };
            let (which, pipe) = &mut open[ready];
            match pipe.read(&mut buffer)? {
                0 => drop(open.remove(ready)),
                count => outputs[*which].extend_from_slice(&buffer[..count]),
            }
            outputs[1].truncate(MOST_ERRORS);
        }
        Ok(outputs)
    }
}

/// For tests, `CLV_GIT_SECONDS` shortens it in a debug build.
fn time_limit() -> Duration {
    let chosen = env::var("CLV_GIT_SECONDS").ok().filter(|_| cfg!(debug_assertions));
    chosen.and_then(|seconds| seconds.parse().ok()).map_or(TIME_LIMIT, Duration::from_secs)
}

/// Runs two walks of the tree side by side.
pub fn both<A, B: Send>(one: impl FnOnce() -> Result<A>, other: impl FnOnce() -> Result<B> + Send) -> Result<(A, B)> {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        Ok((one()?, other.join().expect("running git does not panic")?))
    })
}
