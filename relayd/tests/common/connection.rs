use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;

use super::PATIENCE;

/// A connection to a port on loopback, whose reads have a time limit.
#[derive(Debug)]
pub struct Connection(TcpStream);

impl Connection {
    pub fn to(port: u16) -> io::Result<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    /// A drop alone closes nothing while another test's forked child shares the socket.
    pub fn hang_up(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}

impl Read for Connection {
    /// The end of another test's child process can interrupt a read that has a time limit, which tungstenite takes for a
    /// failure.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
