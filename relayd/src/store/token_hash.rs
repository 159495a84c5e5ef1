//! What is stored of a token.

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

/// Comparing hashes leaks nothing useful through timing, as a caller cannot choose one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TokenHash(String);

impl TokenHash {
    pub fn of(token: &str) -> Self {
        Self(hex::encode(digest(&SHA256, token.as_bytes())))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
