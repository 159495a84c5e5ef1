use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, ioctl_fionbio};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use super::eventually;

/// The user's side, and the program's.
pub(super) fn open_pty() -> (File, File) {
    let user_side = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    fcntl_setfd(&user_side, FdFlags::CLOEXEC).unwrap();
    grantpt(&user_side).and_then(|()| unlockpt(&user_side)).unwrap();
    let (name, flags) = (ptsname(&user_side, []).unwrap(), OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC);
    (user_side.into(), rustix::fs::open(name, flags, Mode::empty()).unwrap().into())
}

/// A real pseudo-terminal, in raw mode as Claude Code keeps it.
pub struct Terminal {
    user_side: File,
    program_side: File,
}

impl Terminal {
    pub fn new() -> Self {
        let (user_side, program_side) = open_pty();
        let mut settings = tcgetattr(&program_side).unwrap();
        settings.make_raw();
        tcsetattr(&program_side, OptionalActions::Now, &settings).unwrap();
        ioctl_fionbio(&user_side, true).unwrap();
        Self { user_side, program_side }
    }

    pub fn stdin(&self) -> Stdio {
        self.program_side.try_clone().unwrap().into()
    }

    pub fn type_in(&mut self, keys: &str) {
        self.user_side.write_all(keys.as_bytes()).unwrap();
    }

    /// What has been written to the screen since the last call.
    pub fn output(&mut self) -> String {
        // Output travels through a kernel queue, so a mark of our own shows when it has all come.
        self.program_side.write_all(b"\0").unwrap();
        let mut output = Vec::new();
        eventually("the terminal's output", || {
            let _ = self.user_side.read_to_end(&mut output);
            output.pop_if(|last| *last == 0)
        });
        String::from_utf8(output).unwrap()
    }
}
