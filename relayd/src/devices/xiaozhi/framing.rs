//! The header before each Opus packet, by the box's protocol version. Its integers are big-endian.

const LARGEST_PACKET: usize = 1500;

#[derive(Clone, Copy)]
pub enum Framing {
    Bare,
    /// Version, type, four spare bytes, a timestamp and the size.
    Long,
    /// Type, a spare byte and the size.
    Short,
}

impl Framing {
    pub fn of(version: u64) -> Self {
        match version {
            2 => Self::Long,
            3 => Self::Short,
            _ => Self::Bare,
        }
    }

    /// `None` for anything but audio of a likely size.
    pub fn unwrap(self, frame: &[u8]) -> Option<&[u8]> {
        let packet = match (self, frame) {
            (Self::Bare, packet) => packet,
            (Self::Long, [_, _, 0, 0, _, _, _, _, _, _, _, _, 0, 0, high, low, rest @ ..])
            | (Self::Short, [0, _, high, low, rest @ ..]) => rest.get(..u16::from_be_bytes([*high, *low]).into())?,
            _ => return None,
        };
        (1..=LARGEST_PACKET).contains(&packet.len()).then_some(packet)
    }

    pub fn wrap(self, packet: &[u8]) -> Vec<u8> {
        let [high, low] = (packet.len() as u16).to_be_bytes();
        let header: &[u8] = match self {
            Self::Bare => &[],
            Self::Long => &[0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, high, low],
            Self::Short => &[0, 0, high, low],
        };
        [header, packet].concat()
    }
}
