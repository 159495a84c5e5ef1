name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test quick
      - run: scripts/cross scripts/package --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist

  # The packages for macOS are linked on Linux. They are published only once they have run here.
  macos:
    needs: package
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: scripts/test quick
      - run: plutil -lint relayd/service/*.plist
      - name: Install and test the formula
        run: |
          brew tap-new --no-git local/release
          cp dist/clv.rb "$(brew --repository local/release)/Formula"
          # Nothing is published yet, so the bottle goes into Homebrew's cache by hand.
          cached=$(brew --cache --force-bottle local/release/clv)
          platform=${cached%.bottle.tar.gz}
          mkdir -p "$(dirname "$cached")"
          cp dist/*."${platform##*.}".bottle.tar.gz "$cached"
          brew install local/release/clv
          keg=$(brew --prefix local/release/clv)
          jq --exit-status .poured_from_bottle "$keg/INSTALL_RECEIPT.json"
          for program in clv clv-hook; do vtool -show-build "$keg/bin/$program" | grep 'minos 13.0'; done
          brew test local/release/clv
      - name: Answer prompts with the installed programs
        run: CLV_BIN_DIR="$(brew --prefix local/release/clv)/bin" scripts/demo </dev/null | grep allowed

  publish:
    needs: macos
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
