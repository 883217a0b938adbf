#!/usr/bin/env bash
# Installs what is missing to build and run barebench, and nothing else.
# With --checks, also what `make test` needs; with --figures, that and what `make figures` needs.
set -euo pipefail

readonly RUST_TARGETS=(aarch64-unknown-none-softfloat thumbv7m-none-eabi)
here=$(cd "$(dirname "$0")" && pwd)
purpose=${1:-}
packages=()
wanted=()

have() { command -v "$1" >/dev/null; }

# want DESCRIPTION DEBIAN_PACKAGE TEST...
want() {
  if ! "${@:3}"; then
    wanted+=("$1")
    packages+=("$2")
  fi
}

have_llvm() {
  if [[ -n ${BAREBENCH_LLVM_DIR:-} ]]; then
    [[ -x $BAREBENCH_LLVM_DIR/llvm-mca ]]
  else
    have llvm-mca-19 || { have llvm-mca && [[ $(llvm-mca --version) == *"version 19."* ]]; }
  fi
}

have_beside_llvm() {
  if [[ -n ${BAREBENCH_LLVM_DIR:-} ]]; then
    [[ -x $BAREBENCH_LLVM_DIR/$1 ]]
  else
    have "$1-19" || { have "$1" && [[ $("$1" --version) == *" 19."* ]]; }
  fi
}

# Debian's QEMU 7.2, for one, displaces a qemu-utils from backports.
announce_removals() {
  local displaced
  displaced=$(apt-get --simulate install --no-install-recommends "${packages[@]}" |
    awk '$1 == "Remv" { printf " %s", $2 }')
  [[ -n $displaced ]] || return 0
  echo "setup: apt-get will remove what conflicts with them:$displaced"
  [[ ! -t 0 ]] || read -r -p "Press Enter to go on, or Ctrl-C to stop. "
}

install_packages() {
  ((${#packages[@]})) || return 0
  if ! have apt-get; then
    echo "setup: this system has no apt-get. Install these, then run setup again:" >&2
    printf '  %s\n' "${wanted[@]}" >&2
    exit 1
  fi
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "setup: installing with apt-get: ${packages[*]}"
  # One unreachable third-party source fails the update, yet Debian's own lists arrive.
  "${as_root[@]}" apt-get update -qq || true
  announce_removals
  if [[ " ${packages[*]} " == *" openssh-server "* ]]; then
    echo "setup: the tests start their own sshd, so /etc/ssh/sshd_not_to_be_run keeps the system's off"
    "${as_root[@]}" install -D -m 644 /dev/null /etc/ssh/sshd_not_to_be_run
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

install_rust_component() {
  cargo "$1" --version >/dev/null 2>&1 && return
  echo "setup: installing the Rust component $2"
  rustup component add "$2"
}

# The linter, type checker and browser driver for the report's page.
install_page_tools() {
  local folder=$here/../tests/browser
  [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] && return
  echo "setup: installing the report's checks with npm"
  npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
}

if ! have cargo; then
  echo "setup: Rust is missing. Install it from https://rustup.rs, then run setup again." >&2
  exit 1
fi

want "a C compiler" gcc have cc
want "QEMU 7.2 or later (qemu-system-aarch64)" qemu-system-arm have qemu-system-aarch64
want "LLVM 19 (llvm-mc and llvm-mca)" llvm-19 have_llvm
want "Clang 19" clang-19 have_beside_llvm clang
want "LLD 19" lld-19 have_beside_llvm ld.lld
have apt-get && want "newlib's headers" libnewlib-dev test -f /usr/include/newlib/string.h
# Debian's installer has a plain arm64 kernel, which --board qemu-linux boots.
if [[ $(cat /etc/debian_version 2>/dev/null) =~ ^([0-9]+)\. ]]; then
  want "an arm64 kernel" "debian-installer-${BASH_REMATCH[1]}-netboot-arm64" \
    test -d "/usr/lib/debian-installer/images/${BASH_REMATCH[1]}/arm64"
fi
if [[ $purpose == --checks || $purpose == --figures ]]; then
  want "cpio" cpio have cpio
  want "OpenSSH's client" openssh-client have ssh
  want "OpenSSH's server" openssh-server test -x /usr/sbin/sshd
  want "ShellCheck" shellcheck have shellcheck
  want "Flake8" flake8 have flake8
  want "mypy" mypy have mypy
  want "patch" patch have patch
  want "the C library for AArch64" libc6-dev-arm64-cross test -f /usr/aarch64-linux-gnu/lib/libc.a
  want "GNU objdump for AArch64" binutils-aarch64-linux-gnu have aarch64-linux-gnu-objdump
  want "Node.js 18 or later, with npm" npm have npm
  want "Chromium" chromium have "${CHROMIUM:-chromium}"
  want "ser2net" ser2net test -x /usr/sbin/ser2net
  want "U-Boot for QEMU" u-boot-qemu test -f /usr/lib/u-boot/qemu_arm64/u-boot.bin
  want "EDK2 for QEMU" qemu-efi-aarch64 test -f /usr/share/qemu-efi-aarch64/QEMU_EFI.fd
  install_rust_component fmt rustfmt
  install_rust_component clippy clippy
fi
if [[ $purpose == --figures ]]; then
  want "a C++ compiler" g++ have c++
  want "the device tree compiler" device-tree-compiler have dtc
  want "llvm-exegesis 22" llvm-22 have llvm-exegesis-22
  want "LLVM 19's headers and static libraries" llvm-19-dev test -f /usr/lib/llvm-19/lib/libLLVMCore.a
  want "a cross compiler for AArch64" gcc-aarch64-linux-gnu have aarch64-linux-gnu-gcc
  want "QEMU for Linux programs" qemu-user have qemu-aarch64
  want "Python's virtual environments" python3-venv python3 -c 'import ensurepip'
  for tool in bc bison flex; do
    want $tool $tool have $tool
  done
  for header in mpc:libmpc-dev zlib:zlib1g-dev zstd:libzstd-dev; do
    want "${header%:*}.h" "${header#*:}" test -f "/usr/include/${header%:*}.h"
  done
fi
install_packages
if [[ $purpose == --checks || $purpose == --figures ]]; then
  install_page_tools
fi
for target in "${RUST_TARGETS[@]}"; do
  "$here/rust-target.sh" "$target"
done
