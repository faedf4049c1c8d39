name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Package
        env:
          AWS_LC_SYS_PREBUILT_NASM: "1"
        run: cargo run --locked -p playtestr-dist -- package --out release
      - name: Run the examples with the packaged binary
        run: |
          if [ "$RUNNER_OS" = Windows ]; then 7z x release/*.zip; else tar -xzf release/*.tar.gz; fi
          mv playtestr_* unpacked
          test "$(unpacked/playtestr --version)" = "playtestr $GITHUB_REF_NAME"
          unpacked/playtestr test examples
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.os }}
          path: release/playtestr_*
          if-no-files-found: error
          retention-days: 1

  assemble:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
          path: release
      - env:
          NPM_NAME: ${{ vars.NPM_NAME || 'playtestr' }}
          PYPI_NAME: ${{ vars.PYPI_NAME || 'playtestr' }}
        run: cargo run --locked -p playtestr-dist -- finish --out release --npm-name "$NPM_NAME" --pypi-name "$PYPI_NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: release
          retention-days: 1

  # The jobs that can write or publish run none of the project's code.
  publish:
    needs: assemble
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: release
      # Most plans offer no attestations to private repositories.
      - if: ${{ !github.event.repository.private }}
        uses: actions/attest-build-provenance@v4
        with:
          subject-path: release/*
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          case $GITHUB_REF_NAME in *-*) prerelease=true ;; *) prerelease=false ;; esac
          gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            --prerelease="$prerelease"

  npm:
    needs: publish
    if: vars.PUBLISH_TO_NPM == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: release
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      # In reverse order of their names, which puts the launcher after the packages that it needs.
      - run: |
          case $GITHUB_REF_NAME in *-*) tag=next ;; *) tag=latest ;; esac
          printf '%s\n' ./release/*.tgz | LC_ALL=C sort -r | xargs -n 1 npm publish --access public --tag "$tag"

  pypi:
    needs: publish
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: release
      - run: mkdir dist && mv release/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  smoke:
    needs: publish
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./action # zizmor: ignore[self-repository] The tag is checked out just above.
        with:
          version: ${{ github.ref_name }}
          token: ${{ github.token }}
      - run: exec playtestr test examples
