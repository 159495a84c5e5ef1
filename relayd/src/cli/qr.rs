//! A QR code in characters, two modules to a cell.

use anstyle::{Ansi256Color, Color, Style};
use anyhow::{Context, Result};
use qrcodegen::{QrCode, QrCodeEcc};

/// The light border, in modules. With three, a pairing code fits a terminal of 24 lines.
const MARGIN: i32 = 3;

/// From the colour cube, which themes leave alone, unlike the first 16 colours.
const WHITE_ON_BLACK: Style =
    Style::new().fg_color(Some(Color::Ansi256(Ansi256Color(231)))).bg_color(Some(Color::Ansi256(Ansi256Color(16))));

/// Draws `text` dark on light whatever the terminal's theme.
///
/// With its colours stripped the code is still right on a dark terminal, or with `invert` on a light one.
pub fn render(text: &str, invert: bool) -> Result<String> {
    let code = QrCode::encode_text(text, QrCodeEcc::Low).context("the link is too long for a QR code")?;
    let style = match invert {
        false => WHITE_ON_BLACK,
        true => Style::new().fg_color(WHITE_ON_BLACK.get_bg_color()).bg_color(WHITE_ON_BLACK.get_fg_color()),
    };
    let span = -MARGIN..code.size() + MARGIN;
    let is_inked = |x, y| code.get_module(x, y) == invert;
    let line = |y| {
        let cell = |x| match (is_inked(x, y), is_inked(x, y + 1)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        format!("{style}{}{style:#}", span.clone().map(cell).collect::<String>())
    };
    Ok(span.clone().step_by(2).map(line).collect::<Vec<_>>().join("\n"))
}
