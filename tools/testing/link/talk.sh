# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets the variables, and the apps expand these
# Apps for the tests of lines and calls between boxes. All of this runs inside a box.

# actor NAME [LINE...]: runs what follows "do: " in a line, and keeps all else that it reads.
actor() {
	shell_app "$1" 'while IFS= read -r line; do
		case $line in
		*"do: "*) eval "${line#*do: }" </dev/null ;;
		*) printf "%s\n" "$line" >>/data/got ;;
		esac
	done' 'filesystem = true' "${@:2}"
	row "$1"
}

# act NAME COMMAND
act() {
	vyomactl send "$1" "do: $2"
}

# prints_lines NAME LINE...: has an actor print them, in one write.
prints_lines() {
	act "$1" "printf '%s\\n' $(printf "'%s' " "${@:2}")"
}

# counts NAME ADDRESS FIRST LAST [WIDTH]: has an actor send these numbers.
counts() {
	act "$1" "seq -f '@$2: %${5:-}.0f' $3 $4"
}

# sink NAME [LINE...]: keeps all that it reads.
sink() {
	shell_app "$1" 'exec cat >>/data/got' 'filesystem = true' "${@:2}"
	row "$1"
}

# The same, at a hundred lines a second.
slow_sink() {
	sink "$1" '[limits]' 'inbox = "4K"'
	echo 'exec perl -pe "\$| = 1; select undef, undef, undef, 0.01" >>/data/got' >"etc/$1/app.sh"
}

# pong NAME [LINE...]
pong() {
	shell_app "$1" 'exec sed -u "s/^/@reply: pong to /"' "${@:2}"
	row "$1"
}

# setting NAME LINE: adds to the app's [app].
setting() {
	sed -i "1a $2" "etc/$1/vyoma.toml"
}

got() {
	cat "state/data/$1/got" 2>/dev/null || true
}

# has_got NAME LINE...: waits for the last. The app must have read just these since the last check.
has_got() {
	eventually grep -Fx -- "${*: -1}" "state/data/$1/got"
	is "$(printf '%s\n' "${@:2}")" "$(got "$1")"
	: >"state/data/$1/got"
}

has_at_least() {
	(($(got "$1" | wc -l) >= $2))
}

# The numbers that the app has read, with each unbroken run as "FIRST-LAST".
runs_of() {
	got "$1" | awk '$1 != last + 1 || NR == 1 { printf "%s%s-", NR == 1 ? "" : last " ", $1 }
		{ last = $1 } END { print last }'
}

# has_counted NAME RUNS: waits for the last number.
has_counted() {
	eventually grep -qx " *${2##*-}" "state/data/$1/got"
	is "$2" "$(runs_of "$1")"
}

# link_shows FILTER: waits until the link's status makes it true.
link_shows() {
	eventually eval "link_status '$1' | grep -qx true || { link_status tojson; false; }"
}

freeze() {
	ready "$1"
	kill -STOP "$(pid_of "$1")"
}

thaw() {
	kill -CONT "$(pid_of "$1")"
}

link_restart() {
	vyomactl restart link --timeout "$patience"
}

# site COMMANDS [LINK-LINE...]: makes the box's apps, and starts it.
site() {
	mkdir -p etc
	link_section "${@:2}"
	eval "$1"
	box_start
}
