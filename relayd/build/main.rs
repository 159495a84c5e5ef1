//! Embeds the pages under `web/`, each plain and compressed. `src/net/assets.rs` serves them.

mod modules;

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;

const TYPES: [(&str, &str); 6] = [
    ("html", "text/html; charset=utf-8"),
    ("js", "text/javascript; charset=utf-8"),
    ("css", "text/css; charset=utf-8"),
    ("svg", "image/svg+xml"),
    ("png", "image/png"),
    ("webmanifest", "application/manifest+json"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=web");
    let (web, out) = (fs::canonicalize("web")?, PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()));
    let (mut table, mut joined) = (String::new(), modules::join(&web)?);
    for (number, file) in files_under(&web)?.iter().enumerate() {
        let Some((_, content_type)) = TYPES.iter().find(|(ending, _)| file.extension().is_some_and(|it| it == *ending))
        else {
            continue;
        };
        let bytes = joined.remove(file).map_or_else(|| fs::read(file), |text| Ok(text.into()))?;
        let (plain, packed) = (out.join(number.to_string()), out.join(format!("{number}.gz")));
        fs::write(&plain, &bytes)?;
        let mut encoder = GzEncoder::new(fs::File::create(&packed)?, Compression::best());
        encoder.write_all(&bytes)?;
        encoder.finish()?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let (path, tag) =
            (Path::new("/").join(file.strip_prefix(&web).unwrap_or(file)), format!("W/\"{:x}\"", hasher.finish()));
        let _ = writeln!(
            table,
            "Asset {{ path: {path:?}, content_type: {content_type:?}, tag: {tag:?}, \
             plain: include_bytes!({plain:?}), gzip: include_bytes!({packed:?}) }},"
        );
    }
    fs::write(out.join("assets.rs"), format!("&[{table}]"))
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
