//! What makes a call do more than its subject says.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    NoSandbox,
    Background,
    EveryMatch,
    Overwrites,
    MayOverwrite,
    JoinsNextLine,
    MayJoinNextLine,
    Crlf,
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoSandbox => "NO SANDBOX",
            Self::Background => "background",
            Self::EveryMatch => "every match",
            Self::Overwrites => "overwrites",
            Self::MayOverwrite => "may overwrite",
            Self::JoinsNextLine => "joins the next line",
            Self::MayJoinNextLine => "may join the next line",
            Self::Crlf => "CRLF",
        })
    }
}
