//! Advice in the terms of where it is read: commands and flags in a terminal, buttons and fields in the dashboard.

use clv_core::present::text::quoted;

use super::output::shell_word;

#[derive(Clone, Copy, PartialEq)]
pub enum Interface {
    Terminal,
    Dashboard,
}

impl Interface {
    pub fn pair_a_device(self) -> &'static str {
        match self {
            Self::Terminal => "run `clv pair`",
            Self::Dashboard => "use the panel “Pair a device”",
        }
    }

    pub fn pair_again(self, name: &str) -> String {
        match self {
            Self::Terminal => format!("run `clv pair {} --replace`", shell_word(name)),
            Self::Dashboard => format!("press Regenerate beside {name}"),
        }
    }

    pub fn pair_again_at(self, name: &str, host: &str) -> String {
        match self {
            Self::Terminal => format!("run `clv pair {} --replace --host {host}`", shell_word(name)),
            Self::Dashboard => self.pair_again_with(name, host),
        }
    }

    /// `which` describes the hosts that would do.
    pub fn pair_again_with(self, name: &str, which: &str) -> String {
        match self {
            Self::Terminal => format!("{} with {which} as --host", self.pair_again(name)),
            Self::Dashboard => format!("{}, and give {which} as its address", self.pair_again(name)),
        }
    }

    pub fn leave_host_out(self) -> &'static str {
        match self {
            Self::Terminal => "leave --host out",
            Self::Dashboard => "leave the address empty",
        }
    }

    /// `another` is the command that pairs a further device of the app that was asked for.
    pub fn name_is_taken(self, name: &str, another: &str) -> String {
        let taken = format!("{} is already paired", quoted(name));
        match self {
            Self::Terminal => format!(
                "{taken}.\nTo give it a new token, which ends the old one, {}.\nTo pair another device, run `{another}`.",
                self.pair_again(name)
            ),
            Self::Dashboard => format!("{taken}. Pick another name, or {}.", self.pair_again(name)),
        }
    }
}
