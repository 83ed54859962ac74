#!/usr/bin/env bash
# Each folder of src/ includes only the folders that it may depend on.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly ENGINE='base signal elf profile unwind sampler'
readonly ALL="$ENGINE symbol format report output push probe service"
declare -rA MAY_INCLUDE=(
  [base]=''
  [signal]=''
  [elf]='base'
  [profile]='base'
  [unwind]='signal elf base'
  [sampler]='unwind signal profile base'
  [symbol]='elf profile base'
  [format]='profile base'
  [report]='profile base'
  [output]='format report profile base'
  [push]='format profile base'
  [probe]=$ENGINE
  [service]="$ALL api"
  [api]=$ALL
  [preload]="$ALL api"
  [compat]="$ALL api"
  [cli]='profile symbol format report output push elf base'
)

# may_include FOLDER HEADER, where HEADER keeps its opening quote or bracket.
may_include() {
  local folder=$1 header=${2:1}
  local target=${header%%/*}
  case $2 in
  *..*) false ;;
  ?libunwind*) [[ $folder == unwind ]] ;;
  ?curl/*) [[ $folder == push ]] ;;
  ?libdwarf*) [[ $folder == symbol ]] ;;
  ?cpuprof.h | ?cpuprof/*) [[ " api preload compat service cli " == *" $folder "* ]] ;;
  \<*) [[ $header != */* || ! -v MAY_INCLUDE[$target] ]] ;;
  *) [[ " $folder ${MAY_INCLUDE[$folder]} " == *" $target "* ]] ;;
  esac
}

# check_includes SRC
check_includes() {
  local file line header folder seen=0 status=0
  while IFS=: read -r file line header; do
    folder=${file%%/*} header=${header#"${header%%[\"<]*}"} seen=1
    if [[ ! -v MAY_INCLUDE[$folder] ]]; then
      echo "$file: $folder is not in the table" && status=1
    elif ! may_include "$folder" "$header"; then
      echo "$file:$line: $folder may not include ${header:1}" && status=1
    fi
  done < <(cd "$1" && grep -rnoE --include='*.[chS]' '^\s*#\s*include\s*["<][^">]+' -- *)
  ((seen && status == 0))
}

the_source_follows_the_table() { check_includes "$SRCDIR/src" || fail "see above"; }

# refused FOLDER HEADER REASON
refused() {
  rm -rf src && mkdir -p "src/$1"
  echo "#include $2" >"src/$1/file.c"
  expect_failure "$3" check_includes src
}

a_forbidden_include_is_caught() {
  refused signal '"base/buffer.h"' 'signal may not include base/buffer.h'
  refused base '<profile/profile.h>' 'base may not include profile'
  refused elf '"elf/../sampler/engine.h"' 'elf may not include'
  refused sampler '<libunwind.h>' 'sampler may not include libunwind.h'
  refused extra '<stddef.h>' 'extra is not in the table'
}

run_tests the_source_follows_the_table a_forbidden_include_is_caught
