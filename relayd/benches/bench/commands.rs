//! From the start of a command to its exit, with a daemon, a device and a session. And the executables' sizes.

use std::time::Instant;

use crate::common::{Claude, Home, Live};
use crate::table::{Measured, Table};
use crate::timing::against_floor;

const RUNS: usize = 100;
/// Those that end by themselves. The rest begin as `--help` does, and then wait for a person or a service manager.
const COMMANDS: [&str; 12] = [
    "--help",
    "status",
    "devices",
    "history",
    "away",
    "resume",
    "push list",
    "remote list",
    "notify Done",
    "pair other --replace --json",
    "install-hook",
    "doctor",
];

pub fn rows(table: &mut Table) {
    for command in COMMANDS {
        table.row(&format!("Command, clv {command}"), || {
            let (live, arguments) = (Live::new(), Vec::from_iter(command.split(' ')));
            against_floor(RUNS, &live.claude, b"", || {
                let started = Instant::now();
                let output = live.home.clv(&arguments).output().unwrap();
                // In a scratch HOME, doctor finds no service.
                assert!(output.status.success() || command == "doctor", "{output:?}");
                started.elapsed()
            })
        });
    }
    table.row("Command, clv start until it is ready", || {
        let home = Home::new();
        home.json(&[
            "pair",
            "phone",
            "--app",
            "client",
            "--host",
            "127.0.0.1",
            "--port",
            &crate::common::free_port().to_string(),
        ]);
        against_floor(RUNS, &Claude::new(&home, "app"), b"", || {
            let (started, _daemon) = (Instant::now(), home.start());
            started.elapsed()
        })
    });
    for program in ["clv-hook", "clv"] {
        table.row(&format!("Size of {program}"), || Measured::bytes(Home::program(program).metadata().unwrap().len()));
    }
}
