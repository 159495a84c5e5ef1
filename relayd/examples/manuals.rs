//! Writes the man pages and shell completions of `clv`, laid out as under `/usr/share`.
//!
//! `cargo run --example manuals FOLDER DATE`. As an example, it keeps the generators out of `clv` itself.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use clv::cli::Cli;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/clv"),
    (Shell::Fish, "fish/vendor_completions.d/clv.fish"),
    (Shell::Zsh, "zsh/site-functions/_clv"),
];

fn main() -> Result<()> {
    let share = PathBuf::from(env::args_os().nth(1).context("name the folder to write to")?);
    let date = env::args().nth(2).context("give the date of the pages, as YYYY-MM-DD")?;
    for (shell, path) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "clv", &mut script);
        write(&share.join(path), &script)?;
    }
    let mut clv = Cli::command().disable_help_subcommand(true);
    clv.build();
    write_pages(&clv, &date, &share.join("man/man1"))
}

fn write_pages(command: &Command, date: &str, folder: &Path) -> Result<()> {
    // The generator would run the examples together as one paragraph.
    let man = Man::new(command.clone().after_help(None))
        .date(date)
        .source(concat!("clv ", env!("CARGO_PKG_VERSION")))
        .manual("Clairvoyant");
    let mut page = Vec::new();
    man.render(&mut page)?;
    if let Some(help) = command.get_after_help() {
        examples(&help.to_string()).to_writer(&mut page)?;
    }
    write(&folder.join(man.get_filename()), &page)?;
    command.get_subcommands().filter(|it| !it.is_hide_set()).try_for_each(|it| write_pages(it, date, folder))
}

fn examples(help: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in help.lines().filter(|line| !matches!(*line, "Example:" | "Examples:")) {
        roff.text([roman(line.trim_start())]);
    }
    roff.control("fi", []);
    roff
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}
