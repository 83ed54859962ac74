#!/usr/bin/env bash
# Prints the C source that flame_page.h declares.
#
#   embed.sh PAGE STYLE SCRIPT...
#
# The lines @STYLE@, @SCRIPT@ and @DATA@ of the page mark where those go. Its content security
# policy admits the style and the script by their hashes, and nothing else.
set -euo pipefail
export LC_ALL=C

page=$1 style=$2
shift 2

# The hash, in base64, of an element that holds these files and begins with a line break.
element_hash() {
  for byte in $({ echo && cat "$@"; } | sha256sum | cut -c 1-64 | sed 's/../& /g'); do
    printf '%b' "\\0$(printf %o "0x$byte")"
  done | base64
}

assemble() {
  sed -e "s|@STYLE_HASH@|$(element_hash "$style")|" -e "s|@SCRIPT_HASH@|$(element_hash "$@")|" \
    "$page" | while IFS= read -r line; do
    case $line in
    @STYLE@) cat "$style" ;;
    @SCRIPT@) cat "$@" ;;
    *) printf '%s\n' "$line" ;;
    esac
  done
}

define() {
  echo "const char $1[] ="
  od -A n -v -t o1 | sed -e 's/ /\\/g' -e 's/.*/    "&"/'
  echo '    "";'
}

echo '#include "report/flame_page.h"'
assemble "$@" | sed '/^@DATA@$/,$d' | define flame_page_before_data
assemble "$@" | sed '1,/^@DATA@$/d' | define flame_page_after_data
