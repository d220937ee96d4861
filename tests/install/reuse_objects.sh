#!/usr/bin/env bash
# Goes before a compiler. For a source of the subproject's library it only preprocesses, which shows
# that its headers are found, and takes the object from the build folder $REUSABLE.
set -euo pipefail

pattern=' -o (subprojects/dquob/(libdquob\.a\.p/[^ ]+\.o)) '
[[ " $* " =~ $pattern ]] || exec "$@"
"$@" -E -Wno-unused-command-line-argument
cp "$REUSABLE/${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
