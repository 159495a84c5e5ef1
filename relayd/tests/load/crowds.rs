//! Many sessions, and many connections with no token.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::Stdio;

use rustix::net::{self, AddressFamily, SocketType};

use crate::common::{Claude, Daemon, Device, PATIENCE, Pairing, eventually, free_port};
use crate::rig::{Cap, Rig, allow_one, assert_falls_to, assert_stayed_small, respond, sized};

const STRANGERS: usize = 500;
const HALF_A_HEAD: &[u8] = b"GET /ws HTTP/1.1\r\nHost: clv\r\nX-Slow: ";

#[test]
#[ignore = "endurance"]
fn a_hundred_sessions_each_get_their_own_answer() {
    let mut rig = Rig::new();
    let _glasses = Device::glasses(&rig.home.pair("glasses", "rokid"));
    let sessions: Vec<_> = (0..100).map(|number| Claude::new(&rig.home, &format!("app{number}"))).collect();
    // All alike, so that only their ids tell them apart.
    let (hooks, mut prompts): (Vec<_>, Vec<_>) =
        sessions.iter().map(|claude| (claude.call(None, "call", "make"), rig.client.card())).unzip();

    fastrand::Rng::with_seed(1).shuffle(&mut prompts);
    let is_allowed = |session: &str| session.ends_with(['0', '3', '7']);
    for prompt in &prompts {
        let session = prompt["session"].as_str().unwrap();
        let (decision, message) = if is_allowed(session) { ("allow", None) } else { ("deny", Some(session)) };
        respond(&mut rig.client, prompt, decision, message);
    }
    for (claude, hook) in sessions.iter().zip(hooks) {
        let decision = hook.decision().unwrap();
        assert_eq!(decision["behavior"] == "allow", is_allowed(&claude.id), "{decision}");
        assert!(is_allowed(&claude.id) || decision["message"].as_str().unwrap().ends_with(&claude.id), "{decision}");
    }
    drop(sessions);
    rig.client.until_listed("id", &["app"]);
    rig.assert_works();
    rig.assert_memory_returns();
    assert_stayed_small(&rig.daemon);
}

/// From 127.0.0.`host`. It says `opening`, and then nothing.
fn stranger(host: u8, port: u16, opening: &[u8]) -> TcpStream {
    let socket = net::socket_with(AddressFamily::INET, SocketType::STREAM, net::SocketFlags::CLOEXEC, None).unwrap();
    net::bind(&socket, &SocketAddr::from(([127, 0, 0, host], 0))).unwrap();
    net::connect(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, port))).unwrap();
    let mut stream = TcpStream::from(socket);
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    // It may have been turned away already.
    let _ = stream.write_all(opening);
    stream
}

/// Silence, half a request, nearly the longest one, and half a TLS handshake.
fn openings() -> [Vec<u8>; 4] {
    [Vec::new(), HALF_A_HEAD.into(), [HALF_A_HEAD, &[b'x'; 16_000]].concat(), vec![22, 3, 1, 0x3f, 0xff, 1]]
}

#[test]
#[ignore = "endurance"]
fn silent_connections_and_slow_headers_lock_no_device_out() {
    let mut rig = Rig::new();
    let descriptors = rig.descriptors();
    for opening in openings() {
        let mut strangers = Vec::new();
        for number in 1..=STRANGERS {
            // From the device's own address, as behind a tunnel.
            strangers.push(stranger(1, rig.pairing.port, &opening));
            if number % 100 == 0 {
                strangers.iter_mut().filter(|_| !opening.is_empty()).for_each(|it| _ = it.write_all(b"x"));
                allow_one(&mut Device::client(&rig.pairing), &rig.claude);
                rig.client.catch_up();
            }
        }
        assert_falls_to("descriptors", descriptors + 64, || rig.descriptors());
        rig.assert_works();
    }
    assert_stayed_small(&rig.daemon);
}

#[test]
#[ignore = "endurance"]
fn strangers_fill_no_proxy() {
    let mut rig = Rig::new();
    let proxied = Pairing { port: free_port(), ..rig.pairing.clone() };
    let (upstream, port) = (format!("127.0.0.1:{}", rig.pairing.port), proxied.port.to_string());
    let mut command = rig.home.clv(&["proxy", &upstream, "--host", "127.0.0.1", "--port", &port]);
    let proxy = Daemon::launch(command.stdout(Stdio::null()));
    let _cap = Cap::on(&proxy);
    eventually("the proxy", || TcpStream::connect((Ipv4Addr::LOCALHOST, proxied.port)).ok());
    let mut earlier = Device::client(&proxied);

    for opening in openings() {
        // A daemon that is slow to turn them away must not matter.
        rig.daemon.freeze();
        let mut strangers: Vec<_> = (0..110).map(|_| stranger(2, proxied.port, &opening)).collect();
        let mut newcomer = stranger(1, proxied.port, b"GET /health HTTP/1.1\r\nHost: clv\r\nConnection: close\r\n\r\n");
        strangers.extend((0..64).map(|_| stranger(2, proxied.port, &opening)));
        // The proxy takes them in turn, so it has the newcomer once those after it have pushed this one out.
        let _ = std::io::read_to_string(&mut strangers[109]);
        rig.daemon.signal(rustix::process::Signal::CONT);
        assert!(std::io::read_to_string(&mut newcomer).unwrap().ends_with(r#"{"ok":true}"#));

        strangers.extend((strangers.len()..STRANGERS).map(|_| stranger(2, proxied.port, &opening)));
        allow_one(&mut Device::client(&proxied), &rig.claude);
        earlier.catch_up();
    }
    if sized(false, true) {
        // Once it has outlasted any stranger, not even those from its own address push it out.
        std::thread::sleep(std::time::Duration::from_secs(17));
        let mut strangers: Vec<_> = (0..STRANGERS).map(|_| stranger(1, proxied.port, HALF_A_HEAD)).collect();
        let _ = std::io::read_to_string(&mut strangers[0]);
    }
    allow_one(&mut earlier, &rig.claude);
    rig.client.catch_up();
    rig.assert_works();
    assert_stayed_small(&proxy);
}
