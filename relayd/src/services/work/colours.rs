//! A line that was written for a terminal, as text and its colours. Every other escape sequence is dropped.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

/// By their number in an escape sequence. Black and white would vanish on one background or the other.
const COLOURS: [Option<&str>; 8] =
    [None, Some("red"), Some("green"), Some("yellow"), Some("blue"), Some("magenta"), Some("cyan"), None];
const GREY: Option<&str> = Some("grey");

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pen {
    colour: Option<&'static str>,
    background: Option<&'static str>,
    is_bold: bool,
    is_dim: bool,
    is_underlined: bool,
}

#[derive(Default)]
pub struct StyledLine {
    /// With no line break.
    pub text: String,
    /// What a carriage return has replaced, such as the earlier states of a progress bar.
    pub overwritten: String,
    /// Each pen, and the byte of `text` from which it holds.
    pub pens: Vec<(usize, Pen)>,
    pen: Pen,
    has_returned: bool,
}

impl StyledLine {
    /// `pen` lasts from line to line. An unfinished escape sequence does not, so it can hide no later line.
    pub fn parse(bytes: &[u8], pen: &mut Pen) -> Self {
        let (raw, mut line) = (String::from_utf8_lossy(bytes), Self { pen: *pen, ..Self::default() });
        if memchr::memchr2(b'\x1b', b'\r', bytes).is_none() {
            return Self { text: raw.into_owned(), pens: vec![(0, *pen)], ..line };
        }
        let mut parser = Parser::<DefaultCharAccumulator>::new();
        for byte in raw.bytes() {
            parser.advance(&mut line, byte);
        }
        *pen = line.pen;
        line
    }
}

impl Perform for StyledLine {
    fn print(&mut self, c: char) {
        if std::mem::take(&mut self.has_returned) {
            self.overwritten.extend(self.text.drain(..).chain([' ']));
            self.pens.clear();
        }
        if self.pens.last().is_none_or(|(_, pen)| *pen != self.pen) {
            self.pens.push((self.text.len(), self.pen));
        }
        self.text.push(c);
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.has_returned = true,
            other => self.print(other.into()),
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], is_cut: bool, action: u8) {
        match action {
            b'm' if intermediates.is_empty() && !is_cut => self.pen.apply(params),
            // To the first column.
            b'G' => self.has_returned |= params.iter().flatten().all(|column| *column <= 1),
            _ => {}
        }
    }
}

impl Pen {
    pub fn names(self) -> Vec<String> {
        let colour = self.colour.or(GREY.filter(|_| self.is_dim));
        let plain = [colour, self.is_bold.then_some("bold"), self.is_underlined.then_some("underline")];
        let background = self.background.map(|colour| format!("on-{colour}"));
        plain.into_iter().flatten().map(String::from).chain(background).collect()
    }

    fn apply(&mut self, params: &Params) {
        let mut params = params.iter();
        while let Some([code, details @ ..]) = params.next() {
            // A colour's details follow its code behind colons, or else as further parameters.
            let mut extended = || match details {
                [] => extended_colour(params.by_ref().flatten().copied()),
                [2, _space, red, green, blue] => nearest_colour([*red, *green, *blue]),
                _ => extended_colour(details.iter().copied()),
            };
            match code {
                0 => *self = Self::default(),
                1 => self.is_bold = true,
                2 => self.is_dim = true,
                22 => (self.is_bold, self.is_dim) = (false, false),
                4 | 24 => self.is_underlined = *code == 4 && details != [0],
                90 => self.colour = GREY,
                30..=37 | 39 | 91..=97 => self.colour = basic_colour(code % 10),
                40..=47 | 49 | 100..=107 => self.background = basic_colour(code % 10),
                38 => self.colour = extended(),
                48 => self.background = extended(),
                58 => _ = extended(),
                _ => {}
            }
        }
    }
}

fn basic_colour(number: u16) -> Option<&'static str> {
    *COLOURS.get(usize::from(number))?
}

/// From `5;NUMBER` or `2;RED;GREEN;BLUE`.
fn extended_colour(mut details: impl Iterator<Item = u16>) -> Option<&'static str> {
    match (details.next()?, details.next()?) {
        (2, red) => nearest_colour([red, details.next()?, details.next()?]),
        (5, 8 | 232..) => GREY,
        (5, number @ ..16) => basic_colour(number % 8),
        (5, number) => nearest_colour([(number - 16) / 36, (number - 16) / 6 % 6, (number - 16) % 6]),
        _ => None,
    }
}

/// A basic colour's number has one bit each for red, green and blue.
fn nearest_colour([red, green, blue]: [u16; 3]) -> Option<&'static str> {
    let middle = red.max(green).max(blue).midpoint(red.min(green).min(blue));
    basic_colour(u16::from(red > middle) | u16::from(green > middle) << 1 | u16::from(blue > middle) << 2)
}
