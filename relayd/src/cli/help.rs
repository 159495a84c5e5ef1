//! `clv --help`, with the commands grouped by task.

use clap::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Get started", &["setup", "pair", "try", "dashboard"]),
    ("Day to day", &["send", "stop", "notify", "away", "here", "pause", "resume"]),
    ("See what is going on", &["status", "history", "doctor"]),
    ("Manage devices", &["devices", "revoke", "push", "voice"]),
    ("Reach other machines", &["remote", "proxy"]),
    ("Run and remove", &["service", "start", "mcp", "install-hook", "uninstall-hook", "uninstall"]),
];

/// Clap has one heading for all subcommands, so it renders each group as the help of a command of its own.
pub fn with_groups(clv: Command) -> Command {
    let style = *clv.get_styles().get_header();
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for (heading, names) in GROUPS {
        let mut group = Command::new(heading).disable_help_subcommand(true).max_term_width(super::WIDEST_HELP);
        for (order, command) in names.iter().filter_map(|name| clv.find_subcommand(name)).enumerate() {
            group = group.subcommand(command.clone().display_order(order));
        }
        let listed = group.help_template("{subcommands}").render_help();
        template += &format!("{style}{heading}:{style:#}\n{}\n", listed.ansi());
    }
    clv.help_template(format!("{template}{style}Options:{style:#}\n{{options}}{{after-help}}"))
}
