//! `clv try`: a pair of glasses in the terminal.
//!
//! `connection` and `terminal` know no protocol. `glasses` is what the Rokid app would show, and
//! either a person (`by_hand`, looking at `screen`) or a script (`auto`) works it.

mod auto;
mod by_hand;
mod connection;
mod glasses;
mod screen;
mod terminal;

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;

use super::guard;
use crate::store::Folders;
use crate::store::devices::App;
use connection::Connection;
use glasses::Outgoing;

/// Answer prompts in this terminal, as a pair of glasses would
///
/// It connects over the real WebSocket and leaves no paired device behind.
/// Keys: y allows, a always allows, n denies, Tab shows the next session, q quits.
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("limit").args(["once", "session"]).multiple(true),
    after_help = "Examples:\n  clv try\n  clv try --auto allow --once\n  clv try --auto deny --session my-project"
)]
pub struct Args {
    /// Answer without asking, and print each answer; needs --once or --session
    #[arg(long, value_name = "ANSWER", requires = "limit")]
    auto: Option<auto::Answer>,
    /// Exit after one prompt has been answered
    #[arg(long)]
    once: bool,
    /// With --auto, answer only this session, until it ends: its id, the start of its id, or its title
    #[arg(long, requires = "auto", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    guard::refuse_agent("try")?;
    ensure!(
        args.auto.is_some() || (io::stdin().is_terminal() && io::stdout().is_terminal()),
        "`clv try` needs a terminal; in a script, use `clv try --auto allow --once`"
    );
    smol::block_on(async {
        let mut connection = Connection::open(App::Rokid, folders).await?;
        connection.send(&Outgoing::Hello { token: connection.token.clone() }).await?;
        match args.auto {
            Some(answer) => auto::run(connection, answer, args.once, args.session).await,
            None => by_hand::run(connection, args.once).await,
        }
    })
}
