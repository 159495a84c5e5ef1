//! `clv try`: a device in the terminal.
//!
//! `client` speaks protocol 2, and `rokid` is what the glasses would show. The rest serves both.

mod auto;
mod by_hand;
mod client;
mod connection;
mod layout;
mod rokid;
mod terminal;

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;

use super::guard;
use crate::store::Folders;
use connection::Connection;

/// Watch sessions and answer their prompts in this terminal, as a device would
///
/// It connects over the real WebSocket and leaves no paired device behind.
/// Keys: y allows, a always allows, n denies, Enter writes a message, Tab shows the next prompt or
/// session, q quits. The screen lists the others.
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("limit").args(["once", "session"]).multiple(true),
    after_help = "Examples:\n  clv try\n  clv try --app rokid\n  clv try --auto allow --once\n  clv try --auto deny --session my-project"
)]
pub struct Args {
    /// The app to behave as
    #[arg(long, value_enum, default_value_t = App::Client)]
    app: App,
    /// Give this answer to all but questions, and print each; needs --once or --session
    #[arg(long, value_name = "ANSWER", requires = "limit")]
    auto: Option<auto::Answer>,
    /// Exit after one prompt has been answered
    #[arg(long)]
    once: bool,
    /// With --auto, answer only this session, until it ends: its id, the start of its id, or its title
    #[arg(long, requires = "auto", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum App {
    /// All of protocol 2: live text, whole prompts, questions, plans and messages
    Client,
    /// What the Rokid glasses would show
    Rokid,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("try")?;
    ensure!(
        args.auto.is_some() || (io::stdin().is_terminal() && io::stdout().is_terminal()),
        "`clv try` needs a terminal; in a script, use `clv try --auto allow --once`"
    );
    smol::block_on(async {
        let connection = Connection::open(args.app, folders).await?;
        match (args.app, args.auto.map(|answer| auto::Orders::new(answer, args.once, args.session))) {
            (App::Client, Some(orders)) => client::auto::run(connection, orders).await,
            (App::Rokid, Some(orders)) => rokid::auto::run(connection, orders).await,
            (App::Client, None) => by_hand::run::<client::by_hand::Controls>(connection, args.once).await,
            (App::Rokid, None) => by_hand::run::<rokid::by_hand::Worn>(connection, args.once).await,
        }
    })
}
