//! The self-signed certificate of the device port.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose};
use serde::{Deserialize, Serialize};

use super::devices::Devices;
use super::{Document, Folders};
use crate::host::addresses;

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// Apple's systems refuse more than 825 days. Each renewal brings the browser's warning back.
const DAYS_VALID: i32 = 820;
const DAYS_TO_SPARE: i32 = 30;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Certificate {
    /// PEM, as is the key.
    pub certificate: String,
    pub key: String,
    pub names: BTreeSet<String>,
    pub expires: Timestamp,
}

impl Document for Certificate {
    const FILE: &str = "certificate.json";
}

impl Certificate {
    /// Makes one on first use, and when the last is due for renewal.
    pub fn current(folders: &Folders) -> Result<Self> {
        Self::renew_if(folders, |stored| stored.renew_at() <= Timestamp::now()).or_else(|error| {
            let Some(old) = Self::load(folders).ok().filter(|old| !old.key.is_empty()) else { return Err(error) };
            log::warn!("cannot renew the certificate: {error:#}");
            Ok(old)
        })
    }

    /// Makes a new one unless it names `host`. Browsers that accepted the old one will warn again.
    pub fn cover(folders: &Folders, host: &str) -> Result<Self> {
        Self::renew_if(folders, |stored| !stored.names.contains(host))
    }

    pub fn begins(&self) -> Timestamp {
        self.expires.checked_sub(DAY * DAYS_VALID).unwrap_or_default()
    }

    pub fn renew_at(&self) -> Timestamp {
        self.expires.checked_sub(DAY * DAYS_TO_SPARE).unwrap_or_default()
    }

    fn renew_if(folders: &Folders, is_due: impl Fn(&Self) -> bool) -> Result<Self> {
        let stored = Self::load(folders)?;
        if !is_due(&stored) {
            return Ok(stored);
        }
        let hosts = Devices::load(folders)?.devices.into_iter().map(|device| device.host);
        let names = hosts.chain(addresses::usual_names()).collect();
        Self::update(folders, |stored| {
            // Another process may have renewed it since we looked.
            if is_due(stored) {
                *stored = Self::generate(names)?;
                log::info!("made a new certificate, about which each browser warns once");
            }
            Ok(stored.clone())
        })
    }

    fn generate(names: BTreeSet<String>) -> Result<Self> {
        // Valid from yesterday, for a phone whose clock is behind.
        let begins = Timestamp::now() - DAY;
        let expires = begins + DAY * DAYS_VALID;
        let mut params = CertificateParams::new(Vec::from_iter(names.clone()))?;
        let date = |time: Timestamp| {
            rcgen::date_time_ymd(1970, 1, 1) + time.duration_since(Timestamp::UNIX_EPOCH).unsigned_abs()
        };
        (params.not_before, params.not_after) = (date(begins), date(expires));
        params.distinguished_name.push(DnType::CommonName, "Clairvoyant");
        // Someone who trusts it on their phone must not thereby trust a signer for other sites.
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Anyone can ask for a handshake, and of the keys that every browser takes, this one signs fastest.
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem(), names, expires })
    }
}
