#!/bin/sh
# Installs a playtestr release on Linux or macOS, after verifying its checksum.
#
#   sh install.sh [--version V] [--dir DIR] [--repository OWNER/NAME] [--release-url URL]
set -eu

fail() {
  printf 'error: %s\nNothing was installed.\n' "$1" >&2
  exit 1
}

matches() {
  [ "$(printf '%s' "$1" | wc -l)" -eq 0 ] && printf '%s\n' "$1" | grep -Eq "$2"
}

# download NAME MAX_BYTES
download() {
  status=0
  # The file size limit stops a response that gives no length; its unit is 512 or 1,024 bytes.
  (
    trap '' XFSZ
    ulimit -f $(($2 / 512 + 1)) 2>/dev/null || true
    exec curl --fail --silent --show-error --location --proto "$protocols" --proto-redir =https --retry 2 \
      --max-time "${PLAYTESTR_DOWNLOAD_TIMEOUT:-120}" --max-filesize "$2" --output "$work/$1" "$base/v$version/$1"
  ) 2>"$work/curl-error" || status=$?
  if [ "$status" -eq 63 ] || { [ -f "$work/$1" ] && [ "$(wc -c <"$work/$1")" -gt "$2" ]; }; then
    fail "$1 is larger than the limit of $2 bytes"
  fi
  [ "$status" -eq 0 ] || fail "cannot download $1: $(tail -n 1 "$work/curl-error")"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Prints what the binary $1 says for --version, giving it 20 seconds.
reported_version() {
  "$1" --version </dev/null >"$work/version" 2>/dev/null &
  child=$! waited=0
  while kill -0 "$child" 2>/dev/null; do
    [ "$waited" -lt 200 ] || kill -KILL "$child"
    waited=$((waited + 1))
    sleep 0.1
  done
  head -c 200 "$work/version" | tr -cd '[:print:]'
}

# In a function, so that a script cut short on its way through a pipe does nothing.
main() {
  version='@VERSION@' repository='@REPOSITORY@' base=${PLAYTESTR_RELEASE_URL:-} directory=${HOME:-.}/.local/bin
  while [ $# -gt 0 ]; do
    [ $# -ge 2 ] || fail "usage: install.sh [--version V] [--dir DIR] [--repository OWNER/NAME] [--release-url URL]"
    case $1 in
      --version) version=${2#v} ;;
      --dir) directory=$2 ;;
      --repository) repository=$2 ;;
      --release-url) base=$2 ;;
      *) fail "unknown option $1" ;;
    esac
    shift 2
  done
  matches "$version" '^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$' || fail "give an exact version, such as --version 1.2.3"
  if [ -z "$base" ]; then
    matches "$repository" '^[A-Za-z0-9._-]+/[A-Za-z0-9._-]+$' || fail "give --repository OWNER/NAME"
    base=https://github.com/$repository/releases/download
  fi
  base=${base%/} protocols='=https'
  if matches "$base" '^http://(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?(/|$)'; then
    protocols='=http,https'
  elif ! matches "$base" '^https://'; then
    fail "the release URL must use HTTPS, or HTTP on loopback"
  fi

  case $(uname -s)/$(uname -m) in
    Linux/x86_64) platform=linux_amd64 ;;
    Linux/aarch64 | Linux/arm64) platform=linux_arm64 ;;
    Darwin/x86_64) platform=darwin_amd64 ;;
    Darwin/arm64) platform=darwin_arm64 ;;
    *) fail "unsupported platform $(uname -s)/$(uname -m); build playtestr with cargo install" ;;
  esac
  folder=playtestr_${version}_$platform
  archive=$folder.tar.gz
  command -v curl >/dev/null || fail "curl is needed"
  [ ! -d "$directory/playtestr" ] || fail "$directory/playtestr is a directory"

  work=$(mktemp -d) staged=
  trap 'rm -rf "$work"; [ -z "$staged" ] || rm -f "$staged"' EXIT
  trap 'exit 130' INT TERM HUP
  download "checksums-v$version.txt" 65536
  expected=$(tr -d '\r' <"$work/checksums-v$version.txt" |
    awk -v name="$archive" '$2 == name || $2 == "*" name { print tolower($1) }')
  matches "$expected" '^[0-9a-f]{64}$' || fail "the checksum file must have exactly one line for $archive"
  download "$archive" 67108864
  actual=$(sha256 <"$work/$archive")
  [ "$actual" = "$expected" ] || fail "checksum mismatch for $archive: expected $expected, got $actual"

  # Only the binary is unpacked, and to a name of our choosing.
  mkdir -p "$directory" || fail "cannot create $directory"
  staged=$(mktemp "$directory/.playtestr.XXXXXX") || fail "cannot write to $directory"
  tar -xzOf "$work/$archive" "$folder/playtestr" >"$staged" || fail "cannot unpack $archive"
  chmod 755 "$staged"
  reported=$(reported_version "$staged")
  [ "$reported" = "playtestr v$version" ] || fail "the binary in $archive has the wrong version: \"$reported\""
  mv -f "$staged" "$directory/playtestr"
  staged=

  printf 'Installed playtestr v%s as %s\n' "$version" "$directory/playtestr"
  case :$PATH: in
    *:"$directory":*) ;;
    *) printf 'Add %s to your PATH.\n' "$directory" ;;
  esac
}

main "$@"
