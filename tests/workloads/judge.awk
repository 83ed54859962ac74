# Judges a profile. Reads the lines of cpu_meter.c, then `pprof -traces -unit=ns`.

# The main thread's stack begins in the loader, or one frame above __libc_start_main. Another's
# begins in libc's clone, which has a name only where libc's symbols are installed.
function reaches_entry() {
  return below_root ~ /^__libc_start_main/ || root ~ /^(_start|_dl_start_user|ld-linux.*)$/ ||
    root ~ /^(_*(GI_*)?clone3?|thread_start)$/ || (root ~ /^libc\.so/ && below_root ~ /^libc\.so/)
}

FNR == NR { own += $1; collector += $2; next }

/^-+\+-+$/ {
  total += weight
  if (root !~ /^\[/ && reaches_entry()) whole += weight
  else if (weight) broken[root " > " below_root] += weight
  weight = 0
  root = below_root = ""
  next
}

$1 ~ /^[0-9.]+ns$/ { weight = $1 + 0; root = $2; next }
weight { below_root = root; root = $1 }

END {
  if (!own || !total) { print "no time was counted, or none was sampled"; exit 1 }
  printf "%.0f ms sampled, %.1f%% of the system's count; %.2f%% in whole stacks; collector %.0f ms\n",
    total / 1e6, 100 * total / own, 100 * whole / total, collector / 1e6
  for (stack in broken) printf "  not whole: %.0f ms under %s\n", broken[stack] / 1e6, stack
  exit !(whole >= 0.99 * total && total >= 0.95 * own && total <= 1.05 * own)
}
