//! The device port as a browser meets it: HTTP, server-sent events and TLS.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::Arc;

use futures_rustls::pki_types::CertificateDer;
use futures_rustls::pki_types::pem::PemObject;
use futures_rustls::rustls::client::WebPkiServerVerifier;
use futures_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use tungstenite::WebSocket;

use super::{Connection, Home};

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub struct Site {
    port: u16,
    /// `None` for plain text.
    pub verifier: Option<Arc<WebPkiServerVerifier>>,
}

pub struct Response {
    pub status: u16,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    rest: BufReader<Box<dyn Stream>>,
}

/// The body of `POST /events`.
pub struct Events(BufReader<chunked_transfer::Decoder<BufReader<Box<dyn Stream>>>>);

impl Home {
    pub fn stored_certificate(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.data().join("certificate.json")).unwrap()).unwrap()
    }

    /// Over TLS, trusting the self-signed certificate alone.
    pub fn site(&self, port: u16) -> Site {
        Site::trusting(port, self.stored_certificate()["certificate"].as_str().unwrap())
    }
}

impl Site {
    pub fn plain(port: u16) -> Self {
        Self { port, verifier: None }
    }

    pub fn trusting(port: u16, pem: &str) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()).unwrap();
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), clv::net::tls::provider());
        Self { port, verifier: Some(verifier.build().unwrap()) }
    }

    /// Fails unless the daemon's certificate is trusted, and is one for `name`.
    pub fn connect_as(&self, name: &str) -> std::io::Result<Box<dyn Stream>> {
        let mut stream = Connection::to(self.port)?;
        let Some(verifier) = self.verifier.clone() else { return Ok(Box::new(stream)) };
        let builder = ClientConfig::builder_with_provider(clv::net::tls::provider());
        let config = builder.with_safe_default_protocol_versions().unwrap().with_webpki_verifier(verifier);
        let name = name.to_owned().try_into().unwrap();
        let mut connection = ClientConnection::new(config.with_no_client_auth().into(), name).unwrap();
        connection.complete_io(&mut stream)?;
        Ok(Box::new(StreamOwned::new(connection, stream)))
    }

    pub fn websocket(&self) -> WebSocket<Box<dyn Stream>> {
        let stream = self.connect_as("127.0.0.1").unwrap();
        tungstenite::client("ws://127.0.0.1/ws", stream).map_err(|error| error.to_string()).unwrap().0
    }

    /// `target` is like `GET /`. `headers` may frame the body in their own way.
    #[track_caller]
    pub fn request(&self, target: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Response {
        let mut head = format!("{target} HTTP/1.1\r\nHost: 127.0.0.1\r\n");
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        if !head.contains("Content-Length") && !head.contains("chunked") {
            head += &format!("Content-Length: {}\r\n", body.as_ref().len());
        }
        let mut stream = self.connect_as("127.0.0.1").unwrap();
        stream.write_all(&[head.as_bytes(), b"\r\n", body.as_ref()].concat()).unwrap();
        Response::read(BufReader::new(stream))
    }

    #[track_caller]
    pub fn events(&self, token: &str) -> Events {
        self.events_after(json!({"type": "hello", "token": token}))
    }

    #[track_caller]
    pub fn events_after(&self, hello: Value) -> Events {
        let response = self.request("POST /events", &[], hello.to_string());
        assert_eq!((response.status, &*response.headers["content-type"]), (200, "text/event-stream"));
        Events(BufReader::new(chunked_transfer::Decoder::new(response.rest)))
    }

    /// The status of `POST /send`.
    #[track_caller]
    pub fn send(&self, secret: &str, message: &Value) -> u16 {
        self.request("POST /send", &[&format!("Authorization: Bearer {secret}")], message.to_string()).status
    }
}

impl Response {
    #[track_caller]
    fn read(mut rest: BufReader<Box<dyn Stream>>) -> Self {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(rest.read_line(&mut head).unwrap(), 0, "closed after {head:?}");
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(head.as_bytes()).unwrap();
        let header = |it: &httparse::Header| (it.name.to_lowercase(), String::from_utf8_lossy(it.value).into());
        Self { status: parsed.code.unwrap(), headers: parsed.headers.iter().map(header).collect(), rest }
    }

    pub fn body(mut self) -> Vec<u8> {
        let mut body = vec![0; self.headers["content-length"].parse().unwrap()];
        self.rest.read_exact(&mut body).unwrap();
        body
    }
}

impl Events {
    /// `None` once the daemon has closed.
    #[track_caller]
    pub fn next(&mut self) -> Option<Value> {
        let mut event = String::new();
        while !event.ends_with("\n\n") {
            match self.0.read_line(&mut event) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => panic!("no event came"),
                Ok(0) | Err(_) => return None,
                Ok(_) => {}
            }
        }
        Some(serde_json::from_str(event.strip_prefix("data: ").unwrap()).unwrap())
    }

    /// Skips messages of other types.
    #[track_caller]
    pub fn expect(&mut self, kind: &str) -> Value {
        std::iter::from_fn(|| self.next()).find(|message| message["type"] == kind).expect(kind)
    }

    #[track_caller]
    pub fn secret(&mut self) -> String {
        self.next().unwrap()["secret"].as_str().unwrap().into()
    }
}
