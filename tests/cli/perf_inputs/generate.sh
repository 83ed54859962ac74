#!/usr/bin/env bash
# Writes the .txt files beside it anew, with perf. Each thread of threads.list takes one page fault
# in fill, which worker calls. A file's first line gives the fields that it was printed with.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >app.c <<'SOURCE'
#include <pthread.h>
#include <sys/prctl.h>
char table[1 << 20], *next = table;
void fill(char *page) { *page = 1; }
void *worker(void *name) {
  prctl(PR_SET_NAME, name);
  fill(next += 8192);
  return name;
}
int main(int argc, char **argv) {
  for (pthread_t thread; argc-- > 1; pthread_join(thread, 0))
    pthread_create(&thread, 0, worker, argv[argc]);
}
SOURCE
mkdir 'a (b'
cc -g -O0 -pthread app.c -o 'a (b/c) d'
mapfile -t names <"$here/threads.list"
record=(perf record -q -N -e page-faults -c 1 -k mono -d -W -Iax --period --sample-cpu --phys-data
  --data-page-size --code-page-size)
"${record[@]}" -o flat './a (b/c) d' "${names[@]}"
"${record[@]}" -g -o graph './a (b/c) d' "${names[@]}"

while read -r name fields; do
  for data in flat graph; do
    {
      echo "# $fields"
      echo
      perf script -i $data --symbols fill --max-stack 2 -F "$fields" | sed "s|$work|/opt|g"
    } >"$here/$data-$name.txt"
  done
done <<'FIELDS'
address +addr
columns +pid,+misc,+tod,+flags,+data_src,+weight,+ins_lat
tail +iregs,+insn,+insnlen,+phys_addr,+data_page_size,+code_page_size
source +srcline,+srccode
untimed comm,tid,period,event,ip,sym,dso
command comm,ip,sym
period period,addr,ip,sym,phys_addr
bare ip,sym,srcline,insn
FIELDS
