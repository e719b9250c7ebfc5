name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup
      - name: Check that the tag names this version
        run: test "v$(.venv/bin/python -c 'import iwf; print(iwf.__version__)')" = "$GITHUB_REF_NAME"
      - run: .venv/bin/uv build --wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl

  installer:
    strategy:
      matrix:
        system: [ubuntu-22.04, macos-14]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/setup
      - run: scripts/build-installer
        env:
          IWF_RELEASES_URL: ${{ github.api_url }}/repos/${{ github.repository }}/releases/latest
      - name: Install it and start it
        run: |
          sh dist/*.run
          "$HOME/.local/bin/iwf" task list
          "$HOME/.local/bin/iwf" stop
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/*.run

  publish:
    needs: [wheel, installer]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum iwf-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" iwf-* SHA256SUMS --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
