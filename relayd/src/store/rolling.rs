//! A private file that only grows, kept bounded by becoming the older of two.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use super::atomic;

const LARGEST_FILE: u64 = 512 << 10;

pub fn append([older, newer]: &[PathBuf; 2], text: &str) -> io::Result<()> {
    if newer.metadata().is_ok_and(|found| found.len() >= LARGEST_FILE) {
        fs::rename(newer, older)?;
    }
    File::options().append(true).create(true).mode(atomic::PRIVATE).open(newer)?.write_all(text.as_bytes())
}
