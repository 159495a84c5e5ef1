# shellcheck shell=sh
# What the scripts that build share.

root=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$root/target}

if ! command -v cargo >/dev/null; then
    echo "$0: cargo is not on PATH. Install Rust 1.94 or later, for example with rustup." >&2
    exit 1
fi

run_cargo() {
    subcommand=$1
    shift
    cargo "$subcommand" --locked --manifest-path "$root/Cargo.toml" --target-dir "$target" "$@"
}

# The hook starts several times per tool call, and a static one skips the dynamic loader. macOS has no static libc.
build_static() {
    [ "$(uname)" != Linux ] || set -- "$@" -- -C target-feature=+crt-static -C relocation-model=static
    run_cargo rustc --profile hook -p clv-hook "$@"
}

build_hook() {
    build_static --bin clv-hook
    mkdir -p "$target/release"
    install "$target/hook/clv-hook" "$target/release/clv-hook"
}
