#!/usr/bin/env bash
# Builds a node image for kind with no registry, from Debian's packages and the pinned Go modules. It has a
# control plane and nothing else: no network plugin, kube-proxy or DNS. It needs Linux, root, mmdebstrap and Docker.
#   $1             names the image
#   DEBIAN_MIRROR  replaces Debian's own
set -euo pipefail
image=${1:?name the image}
pins=$(cd "$(dirname "$0")/../fixtures/pins" && pwd)
if [[ $EUID != 0 ]] || ! hash mmdebstrap docker; then
  echo "this needs root, mmdebstrap and docker" >&2
  exit 2
fi

umask 022
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root pod=$work/pod

# pinned runs go in a copy of a pin, to which it may add what only these programs need.
pinned() {
  mkdir -p "$work/$1"
  cp "$pins/$1.mod" "$work/$1/go.mod"
  cp "$pins/$1.sum" "$work/$1/go.sum"
  GOWORK=off GOGC=${GOGC:-400} go -C "$work/$1" "${@:2}"
}

mmdebstrap --variant=essential --include=systemd,systemd-sysv,containerd,runc,iptables,iproute2,mount,kmod,procps,curl,jq \
  bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}

pinned kind mod download sigs.k8s.io/kind
cp -r --no-preserve=mode "$(pinned kind list -m -f '{{.Dir}}' sigs.k8s.io/kind)/images/base/files/." "$root"
chmod +x "$root"/usr/local/bin/* "$root"/kind/bin/*
# Images are kept in /var, which is a volume, so its file system decides the snapshotter. And no name is to be looked up outside.
sed -i 's|%T /kind|%T /var|; s|host\.docker\.internal|localhost|' "$root/usr/local/bin/entrypoint"

version=$(pinned kubernetes list -m -f '{{.Version}}' k8s.io/kubernetes)
IFS=. read -r major minor _ <<<"${version#v}"
flags="-s -w"
for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
  flags+=" -X $package.gitVersion=$version -X $package.gitMajor=$major -X $package.gitMinor=$minor"
done
echo "building Kubernetes $version"
pinned kubernetes build -mod=mod -buildvcs=false -ldflags="$flags" -o "$root/kind/programs/" \
  k8s.io/kubernetes/cmd/{kubeadm,kubelet,kubectl,kube-apiserver,kube-controller-manager,kube-scheduler}
pinned etcd build -buildvcs=false -ldflags="-s -w" -o "$root/kind/programs/etcd" go.etcd.io/etcd/server/v3
mv "$root"/kind/programs/{kubeadm,kubelet,kubectl} "$root/usr/bin"
printf %s "$version" >"$root/kind/version"

# One small image goes by every name that kubeadm will ask for. It is only sleep, which serves as pause, and the
# C library. The programs are mounted from the node, so that a start has next to nothing to unpack.
mkdir -p "$pod"
# shellcheck disable=SC2016
chroot "$root" sh -c 'tar -chP /usr/bin/sleep $(ldd /usr/bin/sleep /kind/programs/* | grep -o "\s/\S*" | sort -u)' >"$pod/layer.tar"
cat >"$pod/config.json" <<JSON
{"os": "linux", "architecture": "$(go env GOARCH)", "config": {"Entrypoint": ["sleep", "infinity"], "Env": ["PATH=/kind/programs:/usr/bin"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$pod/layer.tar" | cut -d' ' -f1)"]}}
JSON
{
  chroot "$root" kubeadm config images list --kubernetes-version "$version" | grep -Ev 'kube-proxy|coredns'
  grep -o 'registry.k8s.io/pause:[0-9.]*' "$root/etc/containerd/config.toml"
} | chroot "$root" jq -Rn '[{Config: "config.json", Layers: ["layer.tar"], RepoTags: [inputs] | unique}]' >"$pod/manifest.json"
tar -cf "$root/kind/pod.tar" -C "$pod" manifest.json config.json layer.tar

chroot "$root" bash -euo pipefail <<'NODE'
ln -s /usr/bin/containerd /usr/local/bin/
ctr oci spec | jq 'del(.process.rlimits) | .mounts += [{source: "/kind/programs", destination: "/kind/programs", type: "bind", options: ["rbind", "ro"]}]' \
  >/etc/containerd/cri-base.json
mkdir -p /etc/kubernetes/manifests /etc/systemd/system/containerd.service.d /etc/containerd/certs.d/registry.k8s.io
printf '[Service]\nExecStartPost=/usr/bin/ctr -n k8s.io images import /kind/pod.tar\n' >/etc/systemd/system/containerd.service.d/images.conf
printf '[Unit]\nAfter=containerd.service\n' >/etc/systemd/system/kubelet.service.d/images.conf
# Should a configuration ask for more of Kubernetes' images, the pull fails without leaving the node.
printf '[plugins."io.containerd.grpc.v1.cri".registry]\n  config_path = "/etc/containerd/certs.d"\n' >>/etc/containerd/config.toml
echo 'server = "http://127.0.0.1:1"' >/etc/containerd/certs.d/registry.k8s.io/hosts.toml
# The node is privileged, so Debian's own units would act on the host's kernel and terminals.
rm -f /etc/systemd/system/*.wants/* /lib/systemd/system/{multi-user,local-fs,basic,timers}.target.wants/*
echo ReadKMsg=no >>/etc/systemd/journald.conf
systemctl mask systemd-{binfmt,sysctl,modules-load,tmpfiles-setup}.service
systemctl enable kubelet containerd undo-mount-hacks
NODE

tar -c -C "$root" . | docker import -c 'ENV container=docker PATH=/usr/local/bin:/usr/sbin:/usr/bin' \
  -c 'ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]' - "$image"
