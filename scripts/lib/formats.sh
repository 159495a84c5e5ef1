# shellcheck shell=bash disable=SC2154,SC2034 # scripts/package sets the variables, and `fill` reads them by name
# The files of a release. Each is made in $made from a tree that holds bin/ and share/.

# Prints the template $1 with each @name@ replaced by the variable of that name.
fill() {
    local rest
    rest=$(<"$1")
    while [[ $rest =~ @([a-z_]+)@ ]]; do
        printf %s "${rest%%"${BASH_REMATCH[0]}"*}" "${!BASH_REMATCH[1]}"
        rest=${rest#*"${BASH_REMATCH[0]}"}
    done
    printf '%s\n' "$rest"
}

# Packs folder $1 as the file $2. It lists files only: unpacking a folder over ~/.local/share would change its mode.
make_tarball() {
    (cd "${1%/*}" && find "${1##*/}" -type f | LC_ALL=C sort |
        tar --create --files-from - --owner 0 --group 0 --numeric-owner --mtime "@$SOURCE_DATE_EPOCH") |
        gzip --no-name >"$made/$2"
}

# The Debian packages that the program $1 needs to load.
deb_dependencies() {
    local needs glibc
    needs=$(readelf --dynamic --version-info "$1")
    glibc=$(grep -oP 'GLIBC_\K[0-9.]+' <<<"$needs" | sort --version-sort | tail -n 1)
    printf 'libc6 (>= %s)' "$glibc"
    [[ $needs != *libgcc_s* ]] || printf ', libgcc-s1'
}

make_deb() {
    if ! command -v dpkg-deb >/dev/null; then
        echo "Skipping the .deb for $1, as dpkg-deb is not installed." >&2
        return
    fi
    local -A architectures=([x86_64]=amd64 [aarch64]=arm64)
    local architecture=${architectures[${1%%-*}]} deb_version=${version/-/\~}-$revision depends size timestamp
    local from=$root/packaging/debian deb=$2.deb
    local share=$deb/usr/share doc=$deb/usr/share/doc/clv
    timestamp=$(date --utc --date "@$SOURCE_DATE_EPOCH" --rfc-email)

    mkdir -p "$deb/DEBIAN"
    cp -r "$2" "$deb/usr"
    install -D -m 644 -t "$deb/usr/lib/systemd/user" "$root/relayd/service/clv.service"
    install -D -m 644 "$from/lintian-overrides" "$share/lintian/overrides/clv"
    mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
    rm "$doc"/LICENSE-*
    { year=${date%%-*} fill "$from/copyright" && echo && cat "$root/LICENSE-MIT"; } >"$doc/copyright"
    cat "$root/CHANGELOG.md" >"$doc/changelog"
    fill "$from/changelog" >"$doc/changelog.Debian"
    gzip -9 --no-name "$share"/man/man1/* "$doc"/{changelog*,THIRD-PARTY}

    depends=$(deb_dependencies "$deb/usr/bin/clv")
    size=$(du --summarize --apparent-size --block-size 1K "$deb/usr" | cut -f 1)
    fill "$from/control" >"$deb/DEBIAN/control"
    [[ -z $repository ]] || echo "Homepage: $repository" >>"$deb/DEBIAN/control"
    install -t "$deb/DEBIAN" "$from"/{postinst,postrm}
    (cd "$deb" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
    dpkg-deb --root-owner-group -Zxz --build "$deb" "$made" >/dev/null
}

make_checksums() {
    (cd "$made" && sha256sum -- *.deb *.tar.gz >SHA256SUMS)
}

checksum_of() {
    sha256sum <"$made/$1" | cut -d ' ' -f 1
}

# Prints the formula's block for system $1, from those of the other arguments that contain $2.
formula_downloads() {
    local -A processors=([x86_64]=intel [aarch64]=arm)
    local triple tarball
    [[ ${*:3} == *$2* ]] || return 0
    printf '\n  on_%s do\n' "$1"
    [[ $1 != macos ]] || printf '    depends_on macos: :%s\n\n' "$MACOS_NAME"
    for triple in $(printf '%s\n' "${@:3}" | grep "$2" | sort -u); do
        tarball=clv-$version-$triple.tar.gz
        printf '    on_%s do\n      url "%s"\n      sha256 "%s"\n    end\n' "${processors[${triple%%-*}]}" \
            "$repository/releases/download/$tag/$tarball" "$(checksum_of "$tarball")"
    done
    printf '  end\n'
}

# Makes the bottle for target $1, with the formula $2 in it, and prints its line for the `bottle` block.
# A bottle is what the formula's `install` would leave. Without one, Homebrew demands current build tools.
make_bottle() {
    # Homebrew pours the bottle of an older macOS on a newer one.
    local -A platforms=([aarch64-apple-darwin]=arm64_$MACOS_NAME [x86_64-apple-darwin]=$MACOS_NAME
        [aarch64-unknown-linux-gnu]=arm64_linux [x86_64-unknown-linux-gnu]=x86_64_linux)
    local rack=$stage/bottles/$1/clv bottle=clv-$version.${platforms[$1]}.bottle.tar.gz
    local keg=$rack/$version
    mkdir -p "$keg"/{.brew,etc/bash_completion.d}
    cp -r "$stage/clv-$version-$1"/* "$keg"
    mv "$keg/share/bash-completion/completions/clv" "$keg/etc/bash_completion.d"
    echo "$2" >"$keg/.brew/clv.rb"
    make_tarball "$rack" "$bottle"
    printf '    sha256 cellar: :any_skip_relocation, %s: "%s"\n' "${platforms[$1]}" "$(checksum_of "$bottle")"
}

make_formula() {
    local template=$root/packaging/homebrew/clv.rb.in downloads bottles="" unbottled triple
    downloads=$(formula_downloads macos darwin "$@" && formula_downloads linux linux "$@")
    unbottled=$(fill "$template")
    bottles=$(
        printf '\n\n  bottle do\n    root_url "%s"\n' "$repository/releases/download/$tag"
        for triple in $(printf '%s\n' "$@" | sort -u); do make_bottle "$triple" "$unbottled"; done
        printf '  end'
    )
    fill "$template" >"$made/clv.rb"
    (($# >= ${#TARGETS[@]})) || echo "The formula installs only on what was built: $*." >&2
}
