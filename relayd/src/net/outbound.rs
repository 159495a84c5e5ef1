//! How we make HTTP requests of our own: with a time limit, and no redirect.

use std::time::Duration;

use ureq::config::Config;
use ureq::tls::TlsConfig;

use super::tls;

const BUFFER: usize = 16 << 10;

pub fn config(time_limit: Duration) -> Config {
    Config::builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(tls::provider()).build())
        .timeout_global(Some(time_limit))
        .max_redirects(0)
        .http_status_as_error(false)
        // A service sees no such variables, and a command must behave as the daemon will.
        .proxy(None)
        .user_agent("clv")
        .max_response_header_size(BUFFER)
        .input_buffer_size(BUFFER)
        .output_buffer_size(BUFFER)
        .build()
}

/// In our words, as the library's may quote a secret URL.
pub fn explain(error: ureq::Error, time_limit: Duration) -> String {
    match error {
        ureq::Error::Timeout(_) => format!("no answer within {} s", time_limit.as_secs()),
        ureq::Error::HostNotFound => "its name leads to no address that may be used".into(),
        ureq::Error::Io(error) => format!("cannot reach it: {error}"),
        ureq::Error::Rustls(error) => format!("TLS failed: {error}"),
        _ => "the exchange with it failed".into(),
    }
}
