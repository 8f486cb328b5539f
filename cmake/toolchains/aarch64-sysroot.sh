#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of our dependencies into build/aarch64-packages, where the aarch64
# presets look. Some of them cannot be installed beside the host's, so apt gets a state of its own.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)/build/aarch64-packages
packages=(libbenchmark-dev libbenchmark1debian libcli11-dev libcpuinfo-dev libcpuinfo0 libgtest-dev)
[[ $(cat "$root/unpacked" 2>/dev/null) != "${packages[*]}" ]] || exit 0

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$root"
touch "$state/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::Cache=$state"
  -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status"
  -o "APT::Sandbox::User=$(id -un)")
cd "$state"
"${apt[@]}" update
"${apt[@]}" download "${packages[@]}"
for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
echo "${packages[*]}" >"$root/unpacked"
