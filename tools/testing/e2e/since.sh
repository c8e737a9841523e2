# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# vyomactl logs --since and -n. unit/logfile_test.c tries the seeking on many more files.

texts() {
	vyomactl logs "$@" | awk '{ printf "%s ", $4 }'
}

test_merged_logs_are_cut_by_time_and_by_count() {
	mkdir -p logs /run/vyoma
	ln -s "$PWD/logs" /run/vyoma/logs
	printf '2026-01-01T00:00:0%d.000000Z info %d\n' 1 1 3 3 >logs/a.log.1
	printf '2026-01-01T00:00:0%d.000000Z info %d\n' 5 5 6 6 >logs/a.log
	printf '2026-01-01T00:00:0%d.000000Z info %d\n' 2 2 4 4 7 7 >logs/b.log
	is '3 4 5 6 7 ' "$(texts -n 5)"
	is '3 5 6 ' "$(texts a -n3)"
	is '1 2 3 4 5 6 7 ' "$(texts -n 2 --lines all)"
	is '' "$(texts -n 0)"
	is '3 4 5 6 7 ' "$(TZ=CET-1 texts --since '2026-01-01 01:00:03')"
	is '6 7 ' "$(texts --since 2026-01-01T00:00:03Z -n 2)"
	is '7' "$(vyomactl logs --json --since=2026-01-01T00:00:06.001Z -n 9 | jq -r .text)"
	printf '2026-01-01T00:00:08.000000Z %s\n' $'"a\\ b"\t\\"\u00b0 /' >logs/c.log
	is $'"a\\|b"\t\\"\u00b0 /' "$(vyomactl logs c --json | jq -r '.level + "|" + .text')"
	has '\u00B0' "$(vyomactl logs c --json)"
	refuses 2 "--since: '10' is not a time" vyomactl logs --since 10
	refuses 2 "--lines: '-3' is not a number" vyomactl logs -n -3
	refuses 2 '-n needs a value' vyomactl logs -n
}

test_following_begins_there() {
	shell_app a cat
	row a
	mkdir logs
	date -ud '-20 min' '+%FT%T.%6NZ info old' >logs/a.log
	boot
	vyomactl send a one
	vyomactl send a two
	logged a two
	is 'old one two ' "$(texts --since '1 hour ago')"
	vyomactl logs --since -10m -f >since &
	vyomactl logs a -fn 1 >last &
	eventually grep two last
	vyomactl send a three
	eventually says $'two\nthree' awk '{ print $4 }' last
	eventually says $'one\ntwo\nthree' awk '{ print $4 }' since
}
