#!/bin/sh
# enter.sh ROOT COMMAND... runs a command in the Debian root. wine.py starts it in namespaces of
# its own, so these mounts and every process end with it.
set -eu
root=$1
shift
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount -t tmpfs tmpfs "$root/tmp"
mount -t tmpfs tmpfs "$root/run"
# Downloads go the same way as this machine's, and trust the same certificates.
for file in /etc/hosts /etc/resolv.conf /etc/ssl/certs/ca-certificates.crt; do
    if [ -f "$file" ]; then
        touch "$root$file"
        mount --bind -o ro "$file" "$root$file"
    fi
done
chroot "$root" "$@"
