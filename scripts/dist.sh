#!/usr/bin/env bash
# Packs BINARY, the manual and the licences into an archive in FOLDER.
set -euo pipefail

binary=$1
folder=$2
name=$("$binary" --version | tr ' ' -)-$(rustc --print host-tuple)
rm -rf "${folder:?}/$name"
mkdir -p "$folder/$name"
cp -R "$binary" README.md CHANGELOG.md CONTRIBUTING.md docs LICENSE-* "$folder/$name"
"$binary" man -o "$folder/$name/man"
mkdir "$folder/$name/completions"
for shell in bash fish zsh; do
  "$binary" completions "$shell" >"$folder/$name/completions/barebench.$shell"
done
tar -czf "$folder/$name.tar.gz" -C "$folder" "$name"
echo "$folder/$name.tar.gz"
