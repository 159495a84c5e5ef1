//! What is asked, as words, and those words fitted to a device. Pure.

pub mod accidental_input;
mod ask;
pub mod diff;
mod flag;
pub mod form;
pub mod hunks;
pub mod message;
mod notification;
mod paged;
pub mod pages;
mod presentation;
#[doc(hidden)]
pub mod samples;
pub mod secrets;
mod shorten;
pub mod spoken;
pub mod text;
pub mod words;

pub use ask::{Action, Argument, Ask, Choice, FilePath, Grant, Lasting, Question, ToolCall};
pub use flag::Flag;
use pages::Screen;
pub use presentation::{Always, Presentation, Request};
use spoken::Medium;

/// What a device can really show or say. Its adapter states this, from the device's own source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capabilities {
    /// It is sent the prompt's fields whole, and draws them itself.
    Scrolling,
    /// It shows one small page at a time.
    Paged(Screen),
    /// It shows or speaks one message.
    Message { medium: Medium, has_buttons: bool },
    /// A phone's notification, whose layout we do not know.
    Notification,
}

pub fn present(request: Request, capabilities: Capabilities) -> Presentation {
    match capabilities {
        Capabilities::Scrolling => {
            let may_allow = !request.is_too_large();
            let always =
                if may_allow && !request.ask.grants().is_empty() { Always::BesideCall } else { Always::NotOffered };
            Presentation { may_allow, always, ..Presentation::default() }
        }
        Capabilities::Paged(screen) => paged::present(request, screen),
        Capabilities::Message { medium, has_buttons } => spoken::present(request, medium, has_buttons),
        Capabilities::Notification => notification::present(request),
    }
}
