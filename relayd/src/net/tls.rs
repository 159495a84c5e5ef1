//! TLS on the device port, with our own certificate or the user's.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use futures_rustls::TlsAcceptor;
use futures_rustls::pki_types::pem::PemObject;
use futures_rustls::pki_types::{CertificateDer, PrivateKeyDer};
use futures_rustls::rustls::ServerConfig;
use futures_rustls::rustls::crypto::CryptoProvider;
use futures_rustls::rustls::server::NoServerSessionStorage;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};

use crate::store::certificate::Certificate;
use crate::store::config::TlsFiles;
use crate::store::{Document, Folders};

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
                // As between the two files of a renewal.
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
                let unreadable = |path: &std::path::Path| {
                    format!("cannot read {} as PEM; check [tls] in the config", path.display())
                };
                let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
                let chain = chain.with_context(|| unreadable(certificate))?;
                ensure!(!chain.is_empty(), unreadable(certificate));
                (chain, PrivateKeyDer::from_pem_file(key).with_context(|| unreadable(key))?, None)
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
        let mut server = server.context("the TLS key does not fit its certificate; check [tls] in the config")?;
        server.alpn_protocols = vec![b"http/1.1".to_vec()];
        // Devices connect seldom and stay, so resumption would only cost memory.
        server.session_storage = Arc::new(NoServerSessionStorage {});
        Ok(Loaded { server: server.into(), leaf, written, renew_at })
    }
}
