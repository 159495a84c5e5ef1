//! A pipe between Claude Code and the daemon.
//!
//! Whatever goes wrong, it prints nothing and exits 0, and Claude Code carries on as if we were
//! not installed.

// Rust's own start-up reads /proc and maps a signal stack, a tenth of this program's run time.
#![cfg_attr(not(test), no_main)]

mod daemon;

use std::env;
use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use clv_hook::place;
use clv_hook::wire::{self, Mode};

use daemon::Daemon;

const CHUNK: usize = 64 << 10;
const SIGPIPE: c_int = 13;
const SIG_IGN: usize = 1;

unsafe extern "C" {
    fn signal(number: c_int, handler: usize) -> usize;
    fn read(fd: c_int, buffer: *mut u8, length: usize) -> isize;
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main(argc: c_int, argv: *const *const c_char) -> c_int {
    // SAFETY: ignoring a signal installs no code, and C promises `argc` strings in `argv`.
    let argument = unsafe {
        signal(SIGPIPE, SIG_IGN);
        (argc > 1).then(|| CStr::from_ptr(*argv.add(1)).to_bytes())
    };
    // SAFETY: the descriptors are the process's own and are never closed here. Unlike
    // `io::stdin()` and `io::stdout()`, files allocate no buffers.
    let [mut stdin, mut stdout] = [0, 1].map(|fd| ManuallyDrop::new(unsafe { File::from_raw_fd(fd) }));

    let waits = argument == Some(wire::WAIT_ARGUMENT.as_bytes()) || is_flag_up();
    let mode = if waits { Mode::Wait } else { Mode::Inform };
    if argument == Some(b"--version") {
        let _ = stdout.write_all(concat!("clv-hook ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
    } else if matches!(argument, Some(b"--help" | b"-h")) {
        let _ = stdout.write_all(b"Claude Code runs this program. `clv install-hook` registers it there.\n");
    } else if let Ok(daemon) = forward(mode, &stdin) {
        if mode == Mode::Wait {
            let _ = daemon.await_reply().and_then(|reply| stdout.write_all(&reply));
        }
    } else {
        // Leaving input unread would give Claude Code a broken pipe.
        let _ = io::copy(&mut *stdin, &mut io::sink());
    }
    0
}

/// The daemon raises it for a session that the user has stopped, or wants to be asked by.
fn is_flag_up() -> bool {
    env::var_os(wire::variable::PID).and_then(|pid| place::flag(&pid)).is_some_and(|flag| flag.exists())
}

fn forward(mode: Mode, stdin: &File) -> io::Result<Daemon> {
    let mut buffer = Vec::with_capacity(CHUNK + 4096);
    buffer.extend(wire::GREETING);
    buffer.push(mode as u8);
    wire::push_chunk(&mut buffer, push_variables);

    // Connecting only once there is input keeps the daemon's work off a slow writer's time.
    let mut finished = push_input(&mut buffer, stdin)?;
    let mut daemon = Daemon::connect(match mode {
        Mode::Inform => Duration::from_millis(250),
        Mode::Wait => Duration::from_millis(900),
    })?;
    loop {
        daemon.send(&buffer)?;
        if finished {
            return Ok(daemon);
        }
        buffer.clear();
        finished = push_input(&mut buffer, stdin)?;
    }
}

fn push_variables(buffer: &mut Vec<u8>) {
    for name in wire::variable::ALL {
        if let Some(value) = env::var_os(name) {
            buffer.extend([name.as_bytes(), b"=", value.as_bytes(), b"\0"].into_iter().flatten());
        }
    }
}

/// Appends the next chunk of input, and says whether the input has ended.
fn push_input(buffer: &mut Vec<u8>, stdin: &File) -> io::Result<bool> {
    let length = wire::push_chunk(buffer, |buffer| read_chunk(buffer, stdin))?;
    if (1..CHUNK).contains(&length) {
        wire::push_chunk(buffer, |_| ());
    }
    Ok(length < CHUNK)
}

/// Not `read_to_end`, which starts small: each of its four reads would wake the writer.
fn read_chunk(buffer: &mut Vec<u8>, stdin: &File) -> io::Result<usize> {
    buffer.reserve(CHUNK);
    let mut length = 0;
    while length < CHUNK {
        // SAFETY: that much room was reserved.
        let count = unsafe { read(stdin.as_raw_fd(), buffer.spare_capacity_mut().as_mut_ptr().cast(), CHUNK - length) };
        let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
        if count == 0 {
            break;
        }
        // SAFETY: `read` has written those bytes.
        unsafe { buffer.set_len(buffer.len() + count) };
        length += count;
    }
    Ok(length)
}
