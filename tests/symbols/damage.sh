#!/usr/bin/env bash
# A damaged file never harms the host, and damaged DWARF leaves the names of the ELF symbols.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"
require /usr/bin/python3

readonly ELF_NAMES='main;(.*;)?nest_work;(.*;)?nest_spin[; ]'

# survives PATTERN ROUNDS STACK-PATTERN: profiles copies of ./nest, each damaged in another way.
survives() {
  local seed
  mv nest whole
  for ((seed = 0; seed < $2; seed++)); do
    cp whole nest
    /usr/bin/python3 "$HERE/damage.py" nest "$seed" "$1"
    run_unharmed out.folded ./nest
    expect_match "$3" out.folded
  done
}

damaged_dwarf_leaves_elf_names() {
  build gcc
  survives '^\.debug_(info|abbrev|line|rnglists|aranges|str)' 24 "$ELF_NAMES"
}

damaged_compression_leaves_elf_names() {
  local method
  for method in zlib zstd; do
    build gcc
    objcopy --compress-debug-sections=$method nest
    survives '^\.debug_(info|abbrev|line)$' 4 "$ELF_NAMES"
  done
}

damaged_symbols_leave_whole_stacks() {
  build gcc
  survives '^\.(symtab|strtab|shstrtab)$' 10 '__libc_start_main[^;]*(;[^;]+){4}'
}

a_damaged_section_table_leaves_whole_stacks() {
  build gcc
  survives headers 6 '__libc_start_main[^;]*(;[^;]+){4}'
}

a_debug_file_cut_short_leaves_elf_names() {
  build gcc
  objcopy --only-keep-debug nest nest.debug
  objcopy --strip-debug --add-gnu-debuglink=nest.debug nest
  truncate -s $(($(stat -c %s nest.debug) / 2)) nest.debug
  profile ./nest
  expect_names_alone
}

run_all damaged_dwarf_leaves_elf_names damaged_compression_leaves_elf_names \
  damaged_symbols_leave_whole_stacks a_damaged_section_table_leaves_whole_stacks \
  a_debug_file_cut_short_leaves_elf_names
