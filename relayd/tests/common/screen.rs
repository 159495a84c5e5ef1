use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use rustix::termios::{LocalModes, tcgetattr};

use super::terminal::open_pty;
use super::{PATIENCE, eventually};

/// A program on a terminal of its own. Killed when dropped.
pub struct Screen {
    pub process: Child,
    keyboard: File,
    chunks: Receiver<Vec<u8>>,
    output: Vec<u8>,
}

impl Screen {
    pub fn run(mut command: Command) -> Self {
        let (keyboard, terminal) = open_pty();
        let [stdin, stdout, stderr] = [(); 3].map(|()| terminal.try_clone().unwrap());
        command.env("TERM", "xterm-256color").stdin(stdin).stdout(stdout).stderr(stderr);
        // SAFETY: two system calls, which neither allocate nor lock.
        unsafe {
            command.pre_exec(move || Ok(rustix::process::setsid().and(rustix::process::ioctl_tiocsctty(&terminal))?));
        }
        let (mut display, (sender, chunks)) = (keyboard.try_clone().unwrap(), mpsc::channel());
        let process = command.spawn().unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { process, keyboard, chunks, output: Vec::new() }
    }

    /// All that it has printed, escape sequences included.
    pub fn printed(&mut self) -> String {
        self.output.extend(self.chunks.try_iter().flatten());
        String::from_utf8_lossy(&self.output).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        while !self.printed().contains(words) {
            let Ok(chunk) = self.chunks.recv_timeout(PATIENCE) else { panic!("no {words:?} in {:?}", self.printed()) };
            self.output.extend(chunk);
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Presses `key` until `words` appear, as a card ignores keys at first.
    #[track_caller]
    pub fn press_until(&mut self, key: &str, words: &str) {
        eventually(words, || {
            let _ = self.keyboard.write_all(key.as_bytes());
            self.printed().contains(words).then_some(())
        });
    }

    pub fn is_raw(&self) -> bool {
        !tcgetattr(&self.keyboard).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// Waits until the program has ended and all its output has been read.
    #[track_caller]
    pub fn finish(&mut self) -> ExitStatus {
        loop {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.output.extend(chunk),
                Err(RecvTimeoutError::Disconnected) => return self.process.wait().unwrap(),
                Err(RecvTimeoutError::Timeout) => panic!("it still runs after {:?}", self.printed()),
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
