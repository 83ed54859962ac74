# shellcheck shell=bash
# Makes a fresh Debian in a folder, and runs commands in it. Needs root, packages.sh and build.sh.
#
# Every mount is made in a private mount namespace, debootstrap's too. Seen from outside, the folder
# holds only plain files, so removing it cannot reach the machine's /dev, /proc or /sys.

# Prints the address of the archive from which this machine's apt takes Debian's packages.
debian_archive() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep .
}

# Prints this machine's settings for how apt reaches an archive, such as a proxy.
debian_apt_settings() {
  apt-config dump | sed -En '/^Acquire::(https?::|Check-|Retries|Force)/p'
}

# debian_create FOLDER SUITE: replaces the folder by a minimal system, which has no compiler.
debian_create() {
  local folder=$1 suite=$2 archive proxy=${http_proxy-}
  debian_archive >/dev/null || packages_apt update || true
  if ! archive=$(debian_archive); then
    echo "This machine's apt has no source of Debian's packages." >&2
    return 1
  fi
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  rm -rf --one-file-system "$folder" && mkdir -p "$folder" || return
  http_proxy=$proxy build_step "$folder.debootstrap.out" unshare --mount --propagation private \
    debootstrap --variant=minbase "$suite" "$folder" "$archive" || return

  debian_apt_settings >"$folder/etc/apt/apt.conf.d/50machine" &&
    cp /etc/hosts "$folder/etc/hosts" || return
  # A system that can be made again need not wait for the disk after each file.
  echo force-unsafe-io >"$folder/etc/dpkg/dpkg.cfg.d/unsafe-io" || return
  # npm must trust the certificate authorities that this machine has added to Debian's.
  if [[ -d /usr/local/share/ca-certificates ]]; then
    cp -rL /usr/local/share/ca-certificates "$folder/usr/local/share" || return
  fi
  # The system shares the machine's network, so a package must not start its server.
  install -m 755 /dev/stdin "$folder/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
}

# debian_copy_tree ROOT FOLDER: copies the files that git does not ignore to /cpuprof in the system.
# They keep their times, so a build that is already there redoes only what has changed. The copy has
# a git index of its own, which tests/checks/dist.sh reads, and which lists what to remove next time.
debian_copy_tree() {
  local copy=$2/cpuprof
  git -c init.defaultBranch=main init -q "$copy" &&
    git -C "$copy" ls-files -z | env -C "$copy" xargs -0 rm -f -- || return
  git -C "$1" ls-files -z --cached --others --exclude-standard |
    tar -C "$1" --null --files-from - --ignore-failed-read -c |
    tar -C "$copy" --no-same-owner -x && git -C "$copy" add --all
}

# debian_run FOLDER COMMAND...: runs it in /cpuprof, with none of the caller's variables.
# The root is changed by pivot_root, because the kernel refuses user namespaces after chroot.
debian_run() {
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare --mount --propagation private bash -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . mnt
    hash -r
    umount --lazy /mnt
    cd /cpuprof
    exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$@"
}
