#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process. It mounts a btrfs on /mnt, but not tracefs, and runs the scene in /out.
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /proc /sys /dev /tmp /mnt /out
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /modules/*.ko; do insmod "$module" 2>/dev/null; done

disk() {
	until found=$(grep -slx "$1" /sys/block/vd*/serial); do sleep 1; done
	found=${found%/serial}
	echo "/dev/${found##*/}"
}

mount -t btrfs "$(disk btrfs)" /mnt
cd /out && /bin/sh /scene.sh && touch finished
tar -cf "$(disk out)" .
sync
poweroff -f
