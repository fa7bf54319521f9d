#!/usr/bin/env bash
# Builds release archives and their checksums into dist/: simctl for each platform, and for this machine's
# also simctl-full, which carries the built components.
#   PLATFORMS  picks some of the platforms
#   VERSION    names the release in place of git's description
#   OUT        names a new folder in place of dist
#   QUICK=1    takes what this machine's caches have. That may need its C library, so it is for trying, not for release.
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

if [[ -e ${OUT:-} ]]; then
  echo "$OUT exists; set OUT to a new folder" >&2
  exit 2
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/out" "$stage/simctl"
cp LICENSE README.md "$stage/simctl"
level=-1
if [[ ${QUICK:-} != 1 ]]; then
  GOFLAGS="$(go env GOFLAGS) -trimpath"
  export GOFLAGS CGO_ENABLED=0 SIMCTL_CACHE=$stage/cache KUBEBUILDER_ASSETS=
  level=-6
fi

pack() {
  local name=$1
  shift
  # Without COPYFILE_DISABLE, macOS adds ._ files.
  COPYFILE_DISABLE=1 tar -cf - "$@" | gzip $level >"$stage/out/${name}_${version}_${os}_$arch.tar.gz"
}

for platform in "${platforms[@]}"; do
  os=${platform%/*} arch=${platform#*/}
  echo "building $platform"
  GOGC=${GOGC:-400} GOOS=$os GOARCH=$arch go build \
    -ldflags="-s -w -X github.com/capi-sim/simctl/harness.version=$version" -o "$stage/simctl/simctl" ./cmd/simctl
  pack simctl -C "$stage/simctl" simctl LICENSE README.md
  # Each manager is run to learn its flags, so the components are built only where they run.
  if [[ $platform == "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]]; then
    "$stage/simctl/simctl" setup --export "$stage/simctl/simctl-components"
    pack simctl-full -C "$stage" simctl
    rm -rf "$stage/simctl/simctl-components"
  fi
done

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$stage/out" && "${sum[@]}" simctl*.tar.gz >checksums.txt)
[[ -n ${OUT:-} ]] || rm -rf dist
mv "$stage/out" "${OUT:-dist}"
cat "${OUT:-dist}/checksums.txt"
