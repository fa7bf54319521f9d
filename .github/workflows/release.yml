# Builds each platform's archives on that platform, tries them, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archives:
    timeout-minutes: 90
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, platform: linux/amd64}
          - {runner: ubuntu-24.04-arm, platform: linux/arm64}
          - {runner: macos-15-intel, platform: darwin/amd64}
          - {runner: macos-latest, platform: darwin/arm64}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
          cache: false
      - run: make dist
        env:
          PLATFORMS: ${{ matrix.platform }}
          VERSION: ${{ github.ref_name }}
      - name: Run a scenario from the archive, without Go
        run: |
          tar -xzf dist/simctl-full_*.tar.gz -C "$RUNNER_TEMP"
          PATH='' "$RUNNER_TEMP/simctl/simctl" run scenario zone-lifecycle
      - name: Run a scenario in the image
        if: ${{ runner.os == 'Linux' }}
        run: |
          make image IMAGE=simctl
          docker run --rm simctl simctl run scenario zone-lifecycle
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archives-${{ matrix.runner }}
          path: dist/*.tar.gz

  draft:
    needs: archives
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz >checksums.txt
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *.tar.gz checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
