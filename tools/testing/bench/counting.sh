# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For benchmarks inside "scripts/vm --icount", where a task's running time is its instructions.
# The counts go into variables, since a subshell would cost more than some of what is measured.

[ -e /run/vm ] || {
	echo "$0: this loads a kernel module, so run it with 'scripts/vm --icount -- $0'" >&2
	exit 2
}

# The guest's root is a network file system, on which each exec would cost more than it should.
bin=/run/bench
mkdir -p $bin
cp "${VYOMA_BUILD:-build}"/bin/* $bin/
PATH=$bin:$PATH
[ -e /dev/vyoma ] || insmod vyoma.ko

# count_all VARIABLE: the instructions that all tasks have run so far.
count_all() {
	local fields

	while read -ra fields; do
		[ "${fields[0]}" != cpu0 ] || printf -v "$1" %d "${fields[7]}"
	done <<<"$(</proc/schedstat)"
}

# count_process VARIABLE PID: the same for the threads of one process.
count_process() {
	local file ran sum=0

	for file in /proc/"$2"/task/*/schedstat; do
		read -r ran _ <"$file"
		sum=$((sum + ran))
	done
	printf -v "$1" %d $sum
}

# cost VARIABLE COMMAND...: the instructions of all tasks while the command runs.
cost() {
	local before after

	count_all before
	"${@:2}"
	count_all after
	printf -v "$1" %d $((after - before))
}

fail() {
	echo "$0: $*" >&2
	exit 1
}
