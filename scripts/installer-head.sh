#!/bin/sh
# Installs iwf for this user. It needs no Python and no administrator. The archive follows below.
set -eu
name="@NAME@" built_for="@PLATFORM@" sum="@SUM@"
fail() { echo "iwf: $1" >&2; exit 1; }
payload() { tail -n "+$(awk '/^exit$/ { print NR + 1; exit }' "$0")" "$0"; }

[ "$(uname -sm)" = "$built_for" ] || fail "This installer is for $built_for, not $(uname -sm)."
[ "$(payload | cksum)" = "$sum" ] || fail "This installer is corrupt. Download it again."

versions=${XDG_DATA_HOME:-$HOME/.local/share}/iwf
target=$versions/$name-${sum%% *}
if [ ! -d "$target" ]; then
  echo "Unpacking into ${target}…" >&2
  mkdir -p "$versions"
  partial=$(mktemp -d "$versions/.partial.XXXXXX")
  trap 'rm -rf "$partial"' EXIT
  payload | tar -C "$partial" -xzf - || fail "Unpacking failed. Is the disk full?"
  mv "$partial" "$target"
fi
"$target/bin/python" -I -m iwf.desktop.setup
exit
