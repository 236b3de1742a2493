# Builds and smoke-tests every package on its own system. A tag such as v1.2.0 also drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  PYTHONUTF8: "1"

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        flavour: [cpu, cuda]
    # The packages need a glibc no older than their builder's. The check mounts folders in a root of its own.
    container:
      image: python:3.14-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
      - run: installers/linux/check.sh ${{ matrix.flavour == 'cuda' && '--cuda' || '' }}
      - uses: actions/upload-artifact@v6
        with:
          name: linux-${{ matrix.flavour }}
          path: |
            dist/*.deb*
            dist/*.tar.xz*
          if-no-files-found: error

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        flavour: [cpu, cuda]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: choco install nsis --yes --no-progress
      - run: python -m installers.build ${{ matrix.flavour == 'cuda' && '--cuda' || '' }}
      - run: build/env/Scripts/python -m installers.windows.check
      - uses: actions/upload-artifact@v6
        with:
          name: windows-${{ matrix.flavour }}
          path: dist/*.exe*
          if-no-files-found: error

  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    env:
      MACOS_SIGNING_IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
      MACOS_NOTARY_PROFILE: ${{ secrets.APPLE_ID != '' && 'wordlathe' || '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Import the certificate
        if: env.MACOS_SIGNING_IDENTITY != ''
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db
          password=$(uuidgen)
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          rm "$RUNNER_TEMP/signing.p12"
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" >/dev/null
          security list-keychains -d user -s "$keychain" login.keychain-db
      - name: Store the notary's credentials
        if: env.MACOS_NOTARY_PROFILE != ''
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: xcrun notarytool store-credentials "$MACOS_NOTARY_PROFILE" --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD"
      - run: python -m installers.build
      - run: installers/macos/check.sh
      - uses: actions/upload-artifact@v6
        with:
          name: macos
          path: dist/*.dmg*
          if-no-files-found: error

  tests:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python start.py test

  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'from installers.project import VERSION; print(VERSION)')"
      - run: sudo apt-get update && sudo apt-get install --yes libegl1 libgl1 libxkbcommon0
      - run: python -m installers.build --wheel-only
      - run: python -m pip install dist/*.whl
      - run: python -m installers.check_pip
      - uses: actions/upload-artifact@v6
        with:
          name: wheel
          path: dist/*.whl*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [tests, linux, windows, macos, wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
