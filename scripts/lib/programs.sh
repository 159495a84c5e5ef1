# shellcheck shell=bash
# What the bash scripts share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

fail() {
    echo "error: $*" >&2
    exit 1
}

# Sets $programs to a folder with clv and clv-hook: CLV_BIN_DIR, or else a fresh build.
find_programs() {
    local program
    programs=${CLV_BIN_DIR-}
    if [[ -z $programs ]]; then
        "$root/scripts/build"
        programs=${CARGO_TARGET_DIR:-$root/target}/release
    fi
    for program in clv clv-hook; do
        [[ -x $programs/$program ]] || fail "$programs has no $program; set CLV_BIN_DIR to a folder with it, or unset it to build"
    done
    programs=$(cd "$programs" && pwd)
}

# Runs a command again and again until it succeeds. Fails after 30 seconds.
wait_until() {
    local deadline=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}
