#!/bin/sh
# Runs in the guest, and leaves its results for test_memory_cap.py.
# The cap is on the address space, so it also counts what is mapped and never touched.
for mib in 64 2; do
	(
		# shellcheck disable=SC3045 # The guest's shell has -v.
		ulimit -v $((mib * 1024))
		TMPDIR=/mnt exec ftally rt --all -I 1ms /bin/million.dat -o "/mnt/$mib.csv"
	) 2>"$mib.err"
	echo $? >"$mib.status"
done
sha256sum </mnt/64.csv >sha256
