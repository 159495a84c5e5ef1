//! CLV_HOST and CLV_PORT. Not clap's `env`, which fails on an empty variable and blames the flag.

use std::env;

use anyhow::{Context, Result};

use crate::host::addresses;

pub fn host() -> Result<Option<String>> {
    read("CLV_HOST", addresses::parse_host)
}

pub fn port() -> Result<Option<u16>> {
    read("CLV_PORT", |text| text.parse().context("give a number up to 65535"))
}

fn read<T>(name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    let text = env::var_os(name).unwrap_or_default();
    let text = text.to_string_lossy();
    let given = Some(text.trim()).filter(|text| !text.is_empty());
    given.map(parse).transpose().with_context(|| format!("{name} is {text:?}"))
}
