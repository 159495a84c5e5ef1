//! TLS on the device port, with our own certificate or the user's.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use futures_rustls::TlsAcceptor;
use futures_rustls::pki_types::pem::PemObject;
use futures_rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use futures_rustls::rustls::ServerConfig;
use futures_rustls::rustls::client::verify_server_name;
use futures_rustls::rustls::crypto::CryptoProvider;
use futures_rustls::rustls::server::{NoServerSessionStorage, ParsedCertificate};
use jiff::Timestamp;
use ring::digest::{SHA256, digest};

use crate::store::certificate::Certificate;
use crate::store::{Document, Folders};

/// The user's own certificate chain and key, in PEM.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// Reads the certificate when it is first needed, and again once it has changed or is due for renewal.
pub struct Tls {
    folders: Folders,
    files: Option<TlsFiles>,
    loaded: RefCell<Option<Loaded>>,
}

struct Loaded {
    server: Arc<ServerConfig>,
    leaf: CertificateDer<'static>,
    written: [Option<SystemTime>; 2],
    renew_at: Option<Timestamp>,
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds for every target with no C++ or CMake"
)]
pub fn provider() -> Arc<CryptoProvider> {
    futures_rustls::rustls::crypto::ring::default_provider().into()
}

impl Tls {
    pub fn new(folders: Folders, files: Option<TlsFiles>) -> Self {
        Self { folders, files, loaded: RefCell::default() }
    }

    /// Fails if the user's files are unusable. Makes no certificate of our own.
    pub fn check(&self) -> Result<()> {
        if self.files.is_some() { self.with_current(|_| ()) } else { Ok(()) }
    }

    /// Whether the certificate is one for `host`.
    pub fn names(&self, host: &str) -> Result<bool> {
        self.with_current(|loaded| match (ParsedCertificate::try_from(&loaded.leaf), ServerName::try_from(host)) {
            (Ok(leaf), Ok(name)) => verify_server_name(&leaf, &name).is_ok(),
            _ => false,
        })
    }

    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        self.with_current(|loaded| loaded.server.clone().into())
    }

    /// The SHA-256 of the certificate, as browsers show it.
    pub fn fingerprint(&self) -> Result<String> {
        let pairs = |loaded: &Loaded| {
            digest(&SHA256, &loaded.leaf).as_ref().iter().map(|&it| hex::encode_upper([it])).collect()
        };
        self.with_current(pairs).map(|pairs: Vec<_>| pairs.join(":"))
    }

    fn with_current<T>(&self, take: impl FnOnce(&Loaded) -> T) -> Result<T> {
        let mut slot = self.loaded.borrow_mut();
        let is_current =
            |it: &Loaded| it.written == self.written() && it.renew_at.is_none_or(|at| Timestamp::now() < at);
        if !slot.as_ref().is_some_and(is_current) {
            match self.load() {
                Ok(loaded) => *slot = Some(loaded),
                // The files may be unusable for a moment, as when a renewal has replaced only one of them.
                Err(error) if slot.is_some() => log::warn!("keeping the certificate from before: {error:#}"),
                Err(error) => return Err(error),
            }
        }
        slot.as_ref().map(take).context("no certificate")
    }

    fn written(&self) -> [Option<SystemTime>; 2] {
        let own = Certificate::path(&self.folders);
        let paths = self.files.as_ref().map_or([&own, &own], |files| [&files.certificate, &files.key]);
        paths.map(|path| path.metadata().and_then(|found| found.modified()).ok())
    }

    fn load(&self) -> Result<Loaded> {
        let written = self.written();
        let (chain, key, renew_at) = match &self.files {
            Some(TlsFiles { certificate, key }) => {
                (read_pem(certificate, "certificate")?, read_pem(key, "unencrypted private key")?.remove(0), None)
            }
            None => {
                let own = Certificate::current(&self.folders)?;
                let chain = vec![CertificateDer::from_pem_slice(own.certificate.as_bytes())?];
                (chain, PrivateKeyDer::from_pem_slice(own.key.as_bytes())?, Some(own.renew_at()))
            }
        };
        let leaf = chain[0].clone();
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        let server = builder.with_no_client_auth().with_single_cert(chain, key);
        let mut server = server.context(match self.files {
            Some(_) => "check [tls] in the config: its key must be that of the first certificate in the chain",
            None => "certificate.json is damaged; move it away to get a new certificate",
        })?;
        server.alpn_protocols = vec![b"http/1.1".to_vec()];
        // Devices connect seldom and stay, so resumption would only cost memory.
        server.session_storage = Arc::new(NoServerSessionStorage {});
        Ok(Loaded { server: server.into(), leaf, written, renew_at })
    }
}

/// Everything of one kind in a file of the user's, and at least one.
fn read_pem<T: PemObject>(path: &Path, kind: &str) -> Result<Vec<T>> {
    const FIX: &str = "check [tls] in the config";
    let bytes = fs::read(path).map_err(|error| anyhow!("cannot read {}: {error}; {FIX}", path.display()))?;
    // The parser would skip a first certificate that follows a byte order mark.
    let found = T::pem_slice_iter(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    // The parser's errors quote the file, which may be a key.
    let found = found.collect::<Result<Vec<_>, _>>().ok().filter(|found| !found.is_empty());
    found.with_context(|| format!("{} holds no {kind} in PEM; {FIX}", path.display()))
}
