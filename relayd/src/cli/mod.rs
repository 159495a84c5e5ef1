//! The command line: one file per subcommand.

mod address_flags;
mod alerts;
mod apps;
mod certificate;
mod choose;
mod dashboard;
mod device_addresses;
mod devices;
mod doctor;
mod guard;
mod help;
mod history;
mod interface;
mod mcp;
mod notify;
mod output;
mod pair;
mod pause;
mod presence;
mod proxy;
mod push;
mod qr;
mod remote;
mod removal;
mod revoke;
mod running;
mod send;
mod service;
mod setup;
mod start;
mod status;
mod stop;
mod test_card;
mod try_device;
mod uninstall;
mod variables;
mod voice;
mod waiting;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::agents::claude::installer::{install_hook, uninstall_hook};
use crate::store::Folders;

const WIDEST_HELP: usize = 100;

/// Answer Claude Code's prompts from your glasses, phone or watch
#[derive(Parser)]
#[command(name = "clv", version, max_term_width = WIDEST_HELP)]
#[command(after_help = "Example:\n  clv setup\n  clv status")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Setup(setup::Args),
    Start(start::Args),
    Pair(pair::Args),
    Dashboard(dashboard::Args),
    Try(try_device::Args),
    Send(send::Args),
    Stop(stop::Args),
    Notify(notify::Args),
    Mcp(mcp::Args),
    Status(status::Args),
    Doctor(doctor::Args),
    Devices(devices::Args),
    Revoke(revoke::Args),
    Remote(remote::Args),
    Push(push::Args),
    Voice(voice::Args),
    Away(presence::Away),
    Here(presence::Here),
    Pause(pause::PauseArgs),
    Resume(pause::ResumeArgs),
    History(history::Args),
    Proxy(proxy::Args),
    Service(service::Args),
    Uninstall(uninstall::Args),
    InstallHook(install_hook::Args),
    UninstallHook(uninstall_hook::Args),
}

pub fn main() -> ExitCode {
    // Help comes as an error. Only then are the groups rendered, so that no command waits for that.
    let cli = Cli::try_parse()
        .unwrap_or_else(|error| help::with_groups(Cli::command()).try_get_matches().err().unwrap_or(error).exit());
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        // `clv devices | head -1` is no failure.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            let red = anstyle::AnsiColor::Red.on_default().bold();
            anstream::eprintln!("{red}error:{red:#} {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    let folders = Folders::find()?;
    match command {
        Command::Setup(args) => setup::run(args, &folders),
        Command::Start(args) => start::run(args, &folders),
        Command::Pair(args) => pair::run(args, &folders),
        Command::Dashboard(args) => dashboard::run(args, &folders),
        Command::Try(args) => try_device::run(args, &folders),
        Command::Send(args) => send::run(args, &folders),
        Command::Stop(args) => stop::run(args, &folders),
        Command::Notify(args) => notify::run(args, &folders),
        Command::Mcp(_) => mcp::run(&folders),
        Command::Status(args) => status::run(args, &folders),
        Command::Doctor(args) => doctor::run(args, &folders),
        Command::Devices(args) => devices::run(args, &folders),
        Command::Revoke(args) => revoke::run(args, &folders),
        Command::Remote(args) => remote::run(args, &folders),
        Command::Push(args) => push::run(args, &folders),
        Command::Voice(args) => voice::run(args, &folders),
        Command::Away(_) => presence::run(true, &folders),
        Command::Here(_) => presence::run(false, &folders),
        Command::Pause(args) => pause::pause(args, &folders),
        Command::Resume(_) => pause::resume(&folders),
        Command::History(args) => history::run(args, &folders),
        Command::Proxy(args) => proxy::run(args),
        Command::Service(args) => service::run(args, &folders),
        Command::Uninstall(args) => uninstall::run(args, &folders),
        Command::InstallHook(args) => install_hook::run(args, &folders),
        Command::UninstallHook(args) => uninstall_hook::run(args, &folders),
    }
}
