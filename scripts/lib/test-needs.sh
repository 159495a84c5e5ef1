# shellcheck shell=bash
# What each suite of scripts/test needs from the system, and how to install that.

# A suite is skipped without one of these.
required_by() {
    case $1 in
    rust) echo git ;;
    claude) echo python3-venv git tmux ;;
    web) echo python3-venv chromium espeak-ng ffmpeg git npm tmux ;;
    g2) echo python3-venv libasound libwebkit2gtk npm xauth xvfb-run ;;
    voice) echo python3-venv curl espeak-ng ffmpeg git tmux ;;
    macos | push) echo python3-venv ;;
    network) echo python3-venv ip nginx openssl ;;
    machines) echo python3-venv ip nsenter scp setpriv ssh sshd ;;
    package) echo python3-venv dpkg-deb git ip lintian rubocop ruby systemd-analyze tmux ;;
    esac
}

# Only some tests use these, or only some runs: npm fetches Claude Code, and ip makes the network namespace.
also_used_by() {
    case $1 in
    endurance) echo libfaketime ;;
    claude | voice | package) echo ip npm ;;
    web) echo ip WebKitWebDriver xauth xvfb-run ;;
    g2 | push) echo ip ;;
    esac
}

needs_root() {
    [[ $1 == network || $1 == machines || $1 == package ]]
}

is_root() {
    [[ $(id -u) == 0 ]]
}

is_installed() {
    case $1 in
    python3-venv) python3 -c 'import ensurepip' ;;
    libfaketime) compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' ;;
    libasound) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libasound.so.2* ]] ;;
    libwebkit2gtk) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libwebkit2gtk-4.1* ]] ;;
    *) command -v "$1" ;;
    esac &>/dev/null
}

debian_package() {
    case $1 in
    dpkg-deb) echo dpkg ;;
    ip) echo iproute2 ;;
    libasound) echo libasound2 ;;
    libwebkit2gtk) echo libwebkit2gtk-4.1-0 ;;
    nginx) echo nginx-light ;;
    nsenter | setpriv) echo util-linux ;;
    scp | ssh) echo openssh-client ;;
    sshd) echo openssh-server ;;
    systemd-analyze) echo systemd ;;
    WebKitWebDriver) echo webkit2gtk-driver ;;
    xvfb-run) echo xvfb ;;
    *) echo "$1" ;;
    esac
}

# Prints the Debian packages that the given suites lack, leaving out the suites that this user cannot run.
missing_packages() {
    local suite name
    for suite; do
        if needs_root "$suite" && ! is_root; then
            continue
        fi
        for name in $(required_by "$suite") $(also_used_by "$suite"); do
            is_installed "$name" || debian_package "$name"
        done
    done | sort -u | xargs
}

# As root, installs what the given suites lack. For anyone else, sets $install_advice to the command that does.
install_missing() {
    local packages
    install_advice=
    is_installed apt-get || return 0
    packages=$(missing_packages "$@")
    [[ $packages ]] || return 0
    if is_root; then
        echo "Installing $packages"
        # shellcheck disable=SC2086 # one word for each package
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
    else
        install_advice="To install what the tests lack, run:
  sudo sh -c 'apt-get update && apt-get install --no-install-recommends $packages'"
        echo "$install_advice"
    fi
}
