//! The pages under `web/`, which the build script embeds.

use hyper::StatusCode;
use hyper::header::{self, HeaderValue};

use super::http::{Request, Response, respond};

pub struct Asset {
    pub path: &'static str,
    pub content_type: &'static str,
    tag: &'static str,
    pub plain: &'static [u8],
    gzip: &'static [u8],
}

const ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));
const DASHBOARD: &str = "/dashboard/";
const G2: [&str; 4] = ["/g2/", "/vendor/even_hub_sdk/", "/styles/theme.css", "/icons/icon.svg"];

/// The only script that may connect to another address. It runs as a worker, and so has no token.
const PROOF_WORKER: &str = "/app/link/proof-worker.js";
const PROOF_WORKER_POLICY: &str = "default-src 'none'; connect-src https:";

impl Asset {
    /// For the device port, which has nothing of the dashboard.
    pub fn find(path: &str) -> Option<&'static Self> {
        Self::at(path).filter(|asset| !asset.path.starts_with(DASHBOARD))
    }

    /// The dashboard also uses the web app's files.
    pub fn find_for_dashboard(path: &str) -> Option<&'static Self> {
        Self::at(if path == "/" { DASHBOARD } else { path })
    }

    /// A path that ends in a slash stands for its `index.html`.
    fn at(path: &str) -> Option<&'static Self> {
        let name = if path.ends_with('/') { "index.html" } else { "" };
        ASSETS.iter().find(|asset| asset.path.strip_prefix(path) == Some(name))
    }

    pub fn is_for_g2(&self) -> bool {
        G2.iter().any(|start| self.path.starts_with(start))
    }

    pub fn respond_to(&'static self, request: &Request) -> Response {
        let has = |name, value| {
            request.headers().get(name).and_then(|it| it.to_str().ok()).is_some_and(|it| it.contains(value))
        };
        let takes_gzip = has(header::ACCEPT_ENCODING, "gzip");
        let mut response = if has(header::IF_NONE_MATCH, self.tag) {
            respond(StatusCode::NOT_MODIFIED, self.content_type, "")
        } else {
            respond(StatusCode::OK, self.content_type, if takes_gzip { self.gzip } else { self.plain })
        };
        let headers = response.headers_mut();
        headers.insert(header::ETAG, HeaderValue::from_static(self.tag));
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        if takes_gzip {
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        if self.path == PROOF_WORKER {
            headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(PROOF_WORKER_POLICY));
        }
        response
    }
}
