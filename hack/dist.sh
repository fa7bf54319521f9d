#!/usr/bin/env bash
# Builds release archives and their checksums into dist/. PLATFORMS picks some
# of the platforms, and VERSION names the release in place of git's description.
set -euo pipefail
cd "$(dirname "$0")/.."

supported="linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"
read -ra platforms <<<"${PLATFORMS:-$supported}"
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo unversioned)}

for platform in "${platforms[@]}"; do
  if [[ " $supported " != *" $platform "* ]]; then
    echo "unknown platform \"$platform\"; use some of: $supported" >&2
    exit 2
  fi
done
if [[ ! $version =~ ^[A-Za-z0-9._+-]+$ ]]; then
  echo "the version \"$version\" cannot be part of a file name; set VERSION" >&2
  exit 2
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/out"
cp LICENSE README.md "$stage"
for platform in "${platforms[@]}"; do
  os=${platform%/*} arch=${platform#*/}
  echo "building $platform"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath \
    -ldflags="-s -w -X github.com/capi-sim/simctl/harness.version=$version" -o "$stage/simctl" ./cmd/simctl
  # Without COPYFILE_DISABLE, macOS adds ._ files.
  COPYFILE_DISABLE=1 tar -czf "$stage/out/simctl_${version}_${os}_$arch.tar.gz" -C "$stage" simctl LICENSE README.md
done

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$stage/out" && "${sum[@]}" simctl_*.tar.gz >checksums.txt)
rm -rf dist
mv "$stage/out" dist
cat dist/checksums.txt
