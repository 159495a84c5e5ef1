//! The certificate that paired devices meet.

use anyhow::Result;
use serde::Serialize;

use super::apps;
use super::interface::Interface;
use crate::net::tls::Tls;
use crate::net::tls::TlsFiles;
use crate::store::certificate::Certificate;
use crate::store::devices::{App, Device, Devices};
use crate::store::{Document, Folders};

const SELF_SIGNED: &str = "\
The browser will warn once that the connection is not private, because this
machine signed its own certificate. Check that the certificate has the
fingerprint below, then go on: Advanced > Proceed, or in Safari, Show Details >
visit this website.";

#[derive(Serialize)]
pub struct OfferedCertificate {
    pub fingerprint: String,
    /// What the device will make of it, where that needs explaining.
    #[serde(skip)]
    pub explanation: Option<String>,
}

/// The certificate that the stored device `name` meets. `None` if its link has no TLS. `files` are the user's own.
pub fn offered_to(
    name: &str,
    files: Option<TlsFiles>,
    interface: Interface,
    folders: &Folders,
) -> Result<Option<OfferedCertificate>> {
    let relying = devices_with_tls(folders)?;
    let Some(Device { app, host, .. }) = relying.iter().find(|device| device.name == name) else { return Ok(None) };
    let is_self_signed = files.is_none();
    // A new certificate would make the other browsers warn again, and break the fingerprint that clients pin.
    // This device meets a warning either way.
    if is_self_signed && relying.len() == 1 {
        Certificate::cover(folders, host)?;
    }
    let tls = Tls::new(folders.clone(), files);
    let explanation = if is_self_signed {
        (*app == App::Web).then(|| SELF_SIGNED.to_owned())
    } else {
        (!tls.names(host)?).then(|| {
            format!(
                "Your certificate does not name {host}, so the device will not trust it.\n\
                 To mend that, {}.",
                interface.pair_again_with(name, "one of its names")
            )
        })
    };
    Ok(Some(OfferedCertificate { fingerprint: tls.fingerprint()?, explanation }))
}

/// `None` while no device uses TLS.
pub fn fingerprint(files: Option<TlsFiles>, folders: &Folders) -> Result<Option<String>> {
    // A damaged list of devices is reported where the devices are listed.
    let is_used = devices_with_tls(folders).is_ok_and(|devices| !devices.is_empty());
    is_used.then(|| Tls::new(folders.clone(), files).fingerprint()).transpose()
}

/// Two lines that fit a narrow terminal.
pub fn halves(fingerprint: &str) -> [&str; 2] {
    fingerprint.split_at(fingerprint.len().div_ceil(2)).into()
}

fn devices_with_tls(folders: &Folders) -> Result<Vec<Device>> {
    let mut devices = Devices::load(folders)?.devices;
    devices.retain(|device| apps::guide(device.app).uses_tls(device));
    Ok(devices)
}
