#!/bin/bash
# usage: boot.sh arm64|armhf KERNEL_DIR OUT_DIR SCENE [PROGRAM...]
# Boots the Debian kernel that is unpacked in KERNEL_DIR under QEMU, without a network, and runs the
# shell script SCENE there with BusyBox and the PROGRAMs. What it leaves in /out replaces OUT_DIR.
# With COUNT_INSTRUCTIONS=1, the guest has one CPU, and its clock advances by 1 ns an instruction.
set -euo pipefail
arch=$1 kernel=$(realpath "$2") out=$3 scene=$4
shift 4
PATH=$PATH:/usr/sbin:/sbin

# With a thread for each CPU, arm64 now and then misses a tracepoint that is being patched in.
# With one for all, armhf does not finish booting.
case $arch in
arm64) cpus=12 threads=single qemu=(qemu-system-aarch64 -cpu cortex-a57) machine=virt,gic-version=3 ;;
armhf) cpus=4 threads=multi qemu=(qemu-system-arm -cpu cortex-a15) machine=virt,highmem=off ;;
*) echo "boot: unknown architecture '$arch'" >&2 && exit 2 ;;
esac
if [ -n "${COUNT_INSTRUCTIONS:-}" ]; then
	cpus=1 threads=single
	qemu+=(-icount "shift=0,sleep=off")
fi
qemu+=(-smp "$cpus" -m 1024 -accel "tcg,thread=$threads" -nographic -nic none -no-reboot)

for tool in "${qemu[0]}" dtc depmod cpio mkfs.btrfs; do
	command -v "$tool" >/dev/null || { echo "boot: no $tool: run 'make deps-device'" >&2 && exit 2; }
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Numbered in the order in which they must be loaded.
copy_modules() {
	local version file number=10
	version=$(ls "$kernel/lib/modules")
	[ -f "$kernel/lib/modules/$version/modules.dep" ] || depmod -b "$kernel" "$version"
	modprobe -d "$kernel" -S "$version" --show-depends -a crc32c_generic virtio_mmio virtio_blk \
		btrfs cpufreq-dt | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r file; do
			xz -dcf "$file" >"$1/$number.ko"
			number=$((number + 1))
		done
}

# usage: frequency_domain NAME MHZ...
frequency_domain() {
	local name=$1 mhz
	shift
	echo "${name}_clock: $name-clock { compatible = \"fixed-clock\"; #clock-cells = <0>;"
	echo "clock-frequency = <${1}000000>; };"
	echo "$name: $name-table { compatible = \"operating-points-v2\"; opp-shared;"
	for mhz; do
		echo "opp-$mhz { opp-hz = /bits/ 64 <${mhz}000000>; clock-latency-ns = <2000000>;"
		echo "opp-microvolt = <1000000>; };"
	done
	echo "};"
}

# QEMU has no clock to scale, but tables on fixed clocks are enough for cpufreq and its governors.
# The last two CPUs are the big ones. The kernel's energy model multiplies the coefficient by the
# square of the voltage and by the frequency, so that here each MHz takes 100 or 400 microwatts.
board_additions() {
	local cpu domain coefficient
	echo "/ {"
	frequency_domain little 400 800 1400
	frequency_domain big 600 1200 2200
	echo "cpus {"
	for ((cpu = 0; cpu < cpus; cpu++)); do
		domain=little coefficient=100
		((cpu < cpus - 2)) || domain=big coefficient=400
		echo "cpu@$cpu { clocks = <&${domain}_clock>; operating-points-v2 = <&$domain>;"
		echo "dynamic-power-coefficient = <$coefficient>; };"
	done
	echo "}; };"
}

mkdir -p "$work"/root/{bin,modules}
cp "$kernel/bin/busybox" "$@" "$work/root/bin"
if [ "$arch" = armhf ]; then
	cp "$kernel/bin/dash" "$work/root/bin/sh"
	install -D -t "$work/root/lib" "$kernel"/lib/arm-linux-gnueabihf/{ld-linux-armhf.so.3,libc.so.6}
fi
cp "$scene" "$work/root/scene.sh"
cp "$(dirname "$0")/init.sh" "$work/root/init"
copy_modules "$work/root/modules"
(cd "$work/root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"

truncate -s 512M "$work/btrfs.img" "$work/out.img"
mkfs.btrfs -q --sectorsize 4096 "$work/btrfs.img" >/dev/null
"${qemu[@]}" -M "$machine,dumpdtb=$work/virt.dtb" 2>/dev/null
{ dtc -q -I dtb -O dts "$work/virt.dtb" && board_additions; } | dtc -q -o "$work/board.dtb"
for disk in btrfs out; do
	qemu+=(-drive "if=none,id=$disk,format=raw,cache=unsafe,file=$work/$disk.img"
		-device "virtio-blk-device,drive=$disk,serial=$disk")
done

rm -rf "$out"
timeout --foreground 3600 "${qemu[@]}" -M "$machine" -dtb "$work/board.dtb" -initrd "$work/initrd" \
	-kernel "$kernel"/boot/vmlinuz-* -append "console=ttyAMA0 loglevel=3 panic=-1" </dev/null
mkdir -p "$out"
tar -C "$out" --no-same-owner -xf "$work/out.img"
[ -f "$out/finished" ] || { echo "boot: the scene did not run to its end" >&2 && exit 1; }
