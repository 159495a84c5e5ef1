//! Embeds the pages under `web/`, each plain and compressed. `src/net/assets.rs` serves them.

mod bundle;
mod comments;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

/// What is served of `web/`. Its lint tools and `node_modules` must be neither embedded nor watched.
const FOLDERS: [&str; 6] = ["app", "dashboard", "g2", "icons", "styles", "vendor"];
const FILES: [&str; 4] = ["index.html", "worker.js", "app.webmanifest", "ios.webmanifest"];

fn main() {
    if let Err(error) = embed() {
        println!("cargo::error={error}");
    }
}

fn embed() -> io::Result<()> {
    let web = fs::canonicalize("web")?;
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut files = Vec::new();
    for name in FOLDERS.iter().chain(&FILES) {
        println!("cargo::rerun-if-changed=web/{name}");
        list_files(web.join(name), &mut files)?;
    }
    files.sort();
    let mut bundled = bundle::build(&web)?;
    let mut table = String::new();
    for (number, file) in files.iter().enumerate() {
        let Some(content_type) = content_type(file) else { continue };
        let mut bytes = match bundled.remove(file) {
            Some(text) => text.into_bytes(),
            None => fs::read(file)?,
        };
        let is_source = content_type.starts_with("text/javascript") || content_type.starts_with("text/css");
        if is_source && !file.starts_with(web.join("vendor")) {
            bytes = comments::without_comment_lines(&String::from_utf8_lossy(&bytes)).into_bytes();
        }
        let (plain, packed) = (out.join(number.to_string()), out.join(format!("{number}.gz")));
        fs::write(&plain, &bytes)?;
        let mut encoder = GzEncoder::new(fs::File::create(&packed)?, Compression::best());
        encoder.write_all(&bytes)?;
        encoder.finish()?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let tag = format!("W/\"{:x}\"", hasher.finish());
        let path = Path::new("/").join(file.strip_prefix(&web).unwrap_or(file));
        table += &format!(
            "Asset {{ path: {path:?}, content_type: {content_type:?}, tag: {tag:?}, \
             plain: include_bytes!({plain:?}), gzip: include_bytes!({packed:?}) }},\n"
        );
    }
    fs::write(out.join("assets.rs"), format!("&[{table}]"))
}

fn content_type(file: &Path) -> Option<&'static str> {
    match file.extension()?.to_str()? {
        "html" => Some("text/html; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        "png" => Some("image/png"),
        "webmanifest" => Some("application/manifest+json"),
        _ => None,
    }
}

fn list_files(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            list_files(entry?.path(), files)?;
        }
    } else {
        files.push(path);
    }
    Ok(())
}
