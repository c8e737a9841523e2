# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the end-to-end tests are written in. Each runs with "set -e" in an empty
# folder, with the module newly loaded. Whatever it leaves running is killed.

top=$PWD
build=${VYOMA_BUILD:-$top/build}
apps=$top/build/tools/testing/apps
examples=$top/build/examples
previews=("$apps/probe1.wasm" "$apps/probe2.wasm")
export top build apps examples previews
patience=$((60 * ${VYOMA_SLOWDOWN:-1})) # seconds to wait for what must come

fail() {
	echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
	exit 1
}

# is EXPECTED ACTUAL
is() {
	[ "$1" = "$2" ] || fail "expected '$1', got '$2'"
}

# has PART TEXT
has() {
	[[ $2 == *"$1"* ]] || fail "expected '$1' in '$2'"
}

lacks() {
	[[ $2 != *"$1"* ]] || fail "did not expect '$1' in '$2'"
}

# exits STATUS COMMAND...: leaves the command's output in $out and $err.
exits() {
	local expected=$1 status=0

	shift
	"$@" >.out 2>.err || status=$?
	out=$(<.out) err=$(<.err)
	[ "$status" = "$expected" ] || fail "'$*' exited $status, not $expected: $out $err"
}

# prints TEXT COMMAND...
prints() {
	exits 0 "${@:2}"
	is "$1" "$out"
}

# refuses STATUS PART COMMAND...: with one sentence on stderr.
refuses() {
	exits "$1" "${@:3}"
	has "$2" "$err"
	lacks $'\n' "$err"
}

# Runs the command until it succeeds.
eventually() {
	local deadline=$((SECONDS + patience))

	until "$@" &>.eventually; do
		((SECONDS < deadline)) || fail "'$*' never came true: $(<.eventually)"
		sleep "${poll_secs:-0.2}"
	done
}

events() {
	cut -d ' ' -f 3- /sys/kernel/vyoma/events
}

# event PATTERN: waits for an event that matches.
event() {
	eventually grep -E "^[0-9]+ [0-9.]+ $1\$" /sys/kernel/vyoma/events
}

# start NAME ARG...: runs an app in the background, and waits until it is ready.
start() {
	vyoma-run --name "$@" >"$1.out" </dev/null &
	vyomactl wait "$1" --ready --timeout $patience
}

# field NAME FILTER: a part of an app's status.
field() {
	{ vyomactl status "$1" --json || true; } | jq -r "$2"
}

pid_of() {
	[[ $(vyomactl status "$1" --json) =~ \"pid\":\ *([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

parent_of() {
	sed -n 's/^PPid:\t//p' "/proc/$1/status"
}

runner_of() {
	parent_of "$(pid_of "$1")"
}

loader_of() {
	pgrep -x -P "$(runner_of "$1")" vyoma-loader
}

# Waits until the process has nothing left to do.
asleep() {
	eventually grep '^State:.S' "/proc/$1/status"
}

# Whether the command prints TEXT; for "eventually".
says() {
	[ "$("${@:2}")" = "$1" ]
}

# manifest NAME PROGRAM ARGS [LINE...]: an app with stdio; the lines follow that.
# PROGRAM is a .wasm file or a Linux program, and ARGS the inside of a TOML list.
manifest() {
	local key=exec

	[[ $2 != *.wasm ]] || key=wasm
	[ -d "etc/$1" ] || mkdir -p "etc/$1"
	printf '%s\n' '[app]' "name = \"$1\"" "$key = \"$2\"" "args = [$3]" \
		'[capabilities]' 'stdio = true' "${@:4}" >"etc/$1/vyoma.toml"
}

# shell_app NAME SCRIPT [LINE...]
shell_app() {
	manifest "$1" /bin/sh '"app.sh"' "${@:3}"
	echo "$2" >"etc/$1/app.sh"
}

# row NAME [LINE...]
row() {
	printf '%s\n' '[[apps]]' "manifest = \"$1/vyoma.toml\"" "${@:2}" >>etc/boot.toml
}

# keeper NAME [ROW-LINE...]: an app with a /data, which runs each line that it is sent, and
# answers with the output.
keeper() {
	# shellcheck disable=SC2016 # the app expands these
	shell_app "$1" 'while read -r line; do echo "@reply:" $(eval "$line" 2>&1 </dev/null); done' \
		'filesystem = true'
	row "$@"
}

tell() {
	vyomactl call "$1" --timeout "$patience" -- "$2"
}

# Starts vyomad, and leaves its pid in $daemon.
boot() {
	vyomad --config etc --state state --logs logs 2>>daemon.err &
	daemon=$!
	vyomactl wait supervisor --timeout $((2 * patience)) || fail "vyomad did not boot: $(<daemon.err)"
}

kill_daemon() {
	kill -KILL "$daemon"
	wait "$daemon" || true
}

ready() {
	local name

	for name; do
		vyomactl wait "$name" --ready --timeout $patience
	done
}

# replaced NAME PID: waits until an instance other than PID is ready.
replaced() {
	eventually eval "[ \$(field $1 'select(.ready).pid') != $2 ]"
}

# Kills an app, and waits for its next instance.
bounce() {
	local pid

	pid=$(pid_of "$1")
	kill -KILL "$pid"
	replaced "$1" "$pid"
}

# logged NAME PATTERN: waits for a line of the app's log that matches.
logged() {
	eventually grep -E -- "$2" "logs/$1.log"
}

# The text of an app's log, without what Vyoma says in it.
output() {
	vyomactl logs "$1" | sed -En '/^\S+ \S+ vyoma /!s/^\S+ \S+ .{5} //p'
}

hex() {
	printf %s "$1" | od -An -v -tx1 | tr -d ' \n'
}

usb() {
	"$top/scripts/usb" "$@"
}

# plug ID DRIVER PORT [PROPERTY=TEXT...]: it is pulled when the test ends, however that is.
plug() {
	plugged=("$1" "${plugged[@]}")
	trap pull_all EXIT
	usb plug "$@"
}

pull_all() {
	local id

	for id in "${plugged[@]}"; do
		usb unplug "$id" 2>/dev/null || true
	done
	while compgen -G '/sys/bus/usb/devices/*-[1-9]' >/dev/null; do sleep 0.1; done
}

# driver_row NAME [LINE...]: for QEMU's serial adapter.
driver_row() {
	printf '%s\n' '[[usb]]' 'id = "0403:6001"' "manifest = \"$1/vyoma.toml\"" "${@:2}" >>etc/boot.toml
}
