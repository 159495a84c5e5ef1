# shellcheck shell=bash disable=SC2154 # scripts/package sets the variables
# Building for each platform that we ship to. The build functions print the path of their program.

# The oldest that Rust supports. Without zig, clv needs the glibc of the machine that built it.
GLIBC=2.17
# The oldest that Claude Code supports, by number and by Homebrew's name. Unset, zig would demand a recent one.
export MACOSX_DEPLOYMENT_TARGET=13.0
# shellcheck disable=SC2034 # formats.sh reads it
MACOS_NAME=ventura

host=$(rustc --print host-tuple)

has_zig() {
    command -v cargo-zigbuild >/dev/null
}

has_std() {
    [[ -d $(rustc --print target-libdir --target "$1") ]]
}

can_build() {
    [[ $1 == "$host" ]] || { has_zig && has_std "$1"; }
}

build_clv() {
    if has_zig; then
        run_cargo zigbuild --release -p clv --target "${1/%-gnu/-gnu.$GLIBC}" >&2
    else
        run_cargo build --release -p clv --target "$1" >&2
    fi
    echo "$target/$1/release/clv"
}

# On Linux the hook is static, and starts sooner with musl than with glibc.
build_clv_hook() {
    local triple=$1 musl=${1/%-gnu/-musl} hook=(--profile hook -p clv-hook --bin clv-hook)
    if [[ $triple == *-darwin ]]; then
        run_cargo zigbuild "${hook[@]}" --target "$triple"
    elif has_zig && has_std "$musl"; then
        triple=$musl
        RUSTFLAGS='-C relocation-model=static' run_cargo zigbuild "${hook[@]}" --target "$triple"
    elif has_zig && [[ -d $(rustc --print sysroot)/lib/rustlib/src ]]; then
        # conda-forge has no standard library for musl, but it has the source.
        triple=$musl
        RUSTC_BOOTSTRAP=1 RUSTFLAGS='-C relocation-model=static -C link-self-contained=no' \
            run_cargo zigbuild "${hook[@]}" --target "$triple" -Zbuild-std=std,panic_abort
    else
        # zig refuses to link glibc statically.
        local linker=()
        [[ $triple == "$host" ]] || linker=(--config "target.$triple.linker='${triple/-unknown/}-gcc'")
        build_static --bin clv-hook --target "$triple" "${linker[@]}"
    fi >&2
    echo "$target/$triple/hook/clv-hook"
}

# The notices of the crates that are linked into the programs for target $1.
crate_licenses() {
    local crates name release license notice
    crates=$(cargo tree --locked --manifest-path "$root/Cargo.toml" --workspace --target "$1" \
        --edges normal,no-proc-macro --no-dedupe --prefix none --format '{p} {l}')
    while read -r name release license; do
        printf '======== %s %s: %s\n\n' "$name" "${release#v}" "$license"
        for notice in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${release#v}"/{LICEN[CS]E,COPY,NOTICE}*; do
            [[ ! -f $notice ]] || printf '%s\n\n' "$(<"$notice")"
        done
    done < <(grep -v -e '^clv' -e '^$' <<<"$crates" | sort -u)
}

# Prints the notices of the libraries that the pages in clv carry.
web_licenses() {
    local library
    for library in "$root"/relayd/web/vendor/*; do
        printf '======== %s\n\n%s\n\n' "${library##*/}" "$(<"$library/LICENSE")"
    done
}
