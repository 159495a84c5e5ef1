//! Ports that stay free until a test uses them, and while it restarts a daemon.
//!
//! They lie below those that the system hands out for port 0 and for outgoing connections. A test process claims a
//! block of them by holding the block's first number as a UDP port. `tests/harness/ports.py` does the same.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use std::sync::Mutex;

use rustix::net::{AddressFamily, SocketType, bind, socket, sockopt};

const PORTS: Range<u16> = 20_000..32_000;
const BLOCK: u16 = 100;

/// No other test gets this port, in this process or another.
pub fn free_port() -> u16 {
    static UNUSED: Mutex<Range<u16>> = Mutex::new(0..0);
    let mut unused = UNUSED.lock().unwrap();
    loop {
        if let Some(port) = unused.find(|&port| is_free(port)) {
            return port;
        }
        *unused = claim_block();
    }
}

fn claim_block() -> Range<u16> {
    let mut starts: Vec<u16> = PORTS.step_by(BLOCK.into()).collect();
    // Shuffled, so that a run seldom meets the closing connections of the run before.
    fastrand::shuffle(&mut starts);
    for start in starts {
        if let Ok(claim) = UdpSocket::bind((Ipv4Addr::LOCALHOST, start)) {
            // The claim lasts as long as the process.
            std::mem::forget(claim);
            return start..start + BLOCK;
        }
    }
    panic!("other processes have claimed all the ports in {PORTS:?}");
}

/// The probe does not listen: a child that another thread starts meanwhile would keep the port taken.
fn is_free(port: u16) -> bool {
    let probe = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    rustix::io::fcntl_setfd(&probe, rustix::io::FdFlags::CLOEXEC).unwrap();
    sockopt::set_socket_reuseaddr(&probe, true).unwrap();
    bind(&probe, &SocketAddr::from((Ipv4Addr::LOCALHOST, port))).is_ok()
}
