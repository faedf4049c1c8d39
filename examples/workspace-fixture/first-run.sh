#!/bin/sh
# Leaves a file in its directory, its home and its temp, and says whether each was new.

is_new() {
  if [ ! -e "$1/visited" ] && : >"$1/visited"; then echo true; else echo false; fi
}

if [ "$(is_new .)" = true ]; then state=fresh; else state=used; fi
echo "$state workspace seed=$(cat seed.txt) home=$(is_new "$HOME") temp=$(is_new "${TMPDIR:-$TEMP}")"
