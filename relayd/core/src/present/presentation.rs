//! "Allow only what was shown", in one place: what a device is given of a prompt, and what it may then answer.

use super::Ask;

/// In bytes. No screen is asked to scroll through more.
const LARGEST_SCROLLED: usize = 8 << 20;

/// A prompt, as far as its presentation needs it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub ask: &'a Ask,
    /// Of the agent's request, in bytes.
    pub size: usize,
    /// Who asks, where the device does not show that by itself. Safe to show.
    pub asker: Option<&'a str>,
    /// Of several questions, the position of the one to present.
    pub question: usize,
}

impl Request<'_> {
    /// No device is shown all of such a prompt, and the relay keeps only its beginning.
    pub fn is_too_large(self) -> bool {
        self.size > LARGEST_SCROLLED
    }
}

/// Every string here is safe to show.
#[derive(Debug, Default)]
pub struct Presentation {
    /// In order, with Allow on the last. Empty where the device draws the prompt itself.
    pub pages: Vec<String>,
    /// For a question on a paged screen: one more page for each option.
    pub options: Vec<String>,
    /// What our own voice says.
    pub speech: Option<String>,
    /// All of the prompt is presented. If not, the device can deny it or leave it to the terminal.
    pub may_allow: bool,
    pub always: Always,
}

/// How "always" is offered.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Always {
    #[default]
    NotOffered,
    /// What it grants is on the last page.
    BesideCall,
    /// What it grants follows on these pages, and is confirmed on the last of them.
    OnOwnPages(Vec<String>),
}
