# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# vyomactl top, on a terminal and off it, and vyomactl graph.

terminal() {
	tmux -u -f /dev/null -S tmux.sock "$@"
}

# Runs top on a terminal of 80 by 24, which outlives it.
open_top() {
	terminal new-session -d -x 80 -y 24 sh -c 'vyomactl top; echo "exit $?"; read -r _'
}

matches() {
	screen=$(terminal capture-pane -p)
	echo "$screen"
	[[ $screen$'\n' =~ $1 ]]
}

# shows PATTERN: waits until the screen matches, and leaves it in $screen. "¶" is a line's end.
shows() {
	eventually matches "${1//¶/$'\n'}"
	echo "$screen"
}

test_500_apps_scroll_sort_and_resize() {
	mkfifo orders
	"$top/build/tools/testing/e2e/crowd" 500 <orders &
	crowd=$!
	exec {orders}>orders
	vyomactl wait app-500 --timeout "$patience"
	open_top
	shows '^500 of 500 apps running, 0 lines/s, vyomad not running.*¶APP 1-15/500 +STATE .* INBOX¶app-001 +starting '
	is 'q quit' "$(sed -n '24s/  .*//p' <<<"$screen")"

	echo >&"$orders"
	vyomactl send app-250 "$(printf '\e[2J%02900d' 0)"
	shows '¶FROM 1-[0-9]/501 .*¶app-[0-9]+ +app-[0-9]+ +[0-9]+ +1 '
	terminal send-keys NPage Down
	shows '¶APP 12-21/500 [^¶]*¶app-012 '
	terminal send-keys End
	shows '¶APP 491-500/500 .*¶app-500 [^¶]*¶FROM'
	terminal send-keys Left
	shows 'INBOX¶app-250 [^¶]* [7-9][0-9]%¶app-001 .*sort: INBOX¶'
	terminal send-keys s r
	shows 'INBOX¶app-500 .*sort: APP, reversed¶'

	terminal resize-window -x 1 -y 1
	shows '^>?¶$' # ncurses cannot write the last cell of every terminal
	terminal resize-window -x 1 -y 2
	shows '^>¶'
	terminal resize-window -x 30 -y 5
	shows '^500 of [^¶]*>¶APP 1-2/500 +STATE +UPTIME¶app-500 +running +[0-9ms]+¶app-499 .*¶q quit[^¶]*>¶$'
	terminal resize-window -x 120 -y 50 \; send-keys Tab z
	shows '^500 of [^¶]*¶FROM 1-47/501 '

	kill "$crowd"
	terminal send-keys z
	shows '^0 of 500 .*¶app-500 +dead .*¶death +app-[0-9]+ +[0-9]+s +how=killed signal=15 by=bash¶'
	terminal send-keys q
	shows '^exit 0¶'
}

test_it_shows_what_the_daemon_knows_as_text() {
	shell_app failing 'exit 3'
	shell_app idle 'read -r line'
	row failing
	row idle 'autostart = false'
	printf '%s\n' '[[hardware]]' 'device = "/\u001b[2J\t日本\n"' 'manifest = "idle"' \
		'name = "panel"' >>etc/boot.toml
	boot
	open_top
	shows 'vyomad running.*¶failing +backoff +- +[1-9].*¶idle +stopped .*¶panel +absent .* panel .*status=3'
	has '/\x1b[2J 日本\x0a    -          panel          absent' "$screen"
	kill -STOP "$daemon"
	shows 'vyomad not answering.*¶failing +dead '
	kill -CONT "$daemon"
	exits 0 vyomactl top
	has $'\n''/\x1b[2J 日本\x0a  -   panel' "$out"
	lacks $'\e' "$out"
}

hears_nothing() {
	[ -e "/proc/$1/fd/1" ] && [[ $(ls -l "/proc/$1/fd") != *socket:* ]]
}

test_a_flood_is_sampled_and_said_to_be() {
	start sink --native sh -c 'cat >/dev/null'
	# Long lines, since the debug kernel passes fewer than 1,000 a second.
	start flood --native yes "@sink: $(printf %016000d 0)"
	vyomactl top --json --timeout 1000 >reports &
	eventually test -s reports
	eventually hears_nothing $!
	kill $!
	exits 0 vyomactl top
	vyomactl kill flood
	has $'\nsampled: these figures are estimates' "$out"
	is 'true flood sink true true' "$(jq -rn 'input | .apps[0] as $flood | [.sampled,
		(.talk[] | .from, .to, .per_sec == $flood.out_per_sec), $flood.memory > 0] | join(" ")' reports)"
}

test_graph_has_who_may_talk_and_who_does() {
	shell_app asker 'while echo "@server: hi" && read -r line; do sleep 0.2; done' \
		'peers = ["server", "spare"]'
	shell_app server 'while read -r line; do echo "@reply: ho"; done' 'peers = []'
	shell_app spare 'read -r line'
	row server
	row asker
	row spare 'autostart = false'
	boot
	ready server asker
	start by-hand --peer server --native cat

	exits 0 vyomactl graph --timeout $((2 * VYOMA_SLOWDOWN))
	[[ $out =~ '"asker" -> "server" [style=bold, label="'[0-9]+'"]' ]] || fail "$out"
	[[ $out =~ '"server" -> "asker" [style=bold, label="'[0-9]+' in reply"]' ]] || fail "$out"
	has '"asker" -> "spare" [style=dashed' "$out"
	has '"spare" -> "any app" [style=dashed' "$out"
	exits 0 env "XDG_CACHE_HOME=$PWD" dot -Tplain <<<"$out"
	is '' "$err"
	has '"by-hand\n(peers not known)"' "$out"
	has '"spare\n(not running)"' "$out"

	# The running app still has the old list, so the new one is not to be shown for it.
	sed -i 's/"spare"/"other"/' etc/asker/vyoma.toml
	is 'asker:unknown by-hand:unknown server:peers spare:any' "$(vyomactl graph --timeout 0 --json |
		jq -r '[.apps[] | .name + ":" + .reaches] + .edges | join(" ")')"
}

test_graph_joins_publishers_to_subscribers() {
	shell_app meter 'while echo "@/meter/1/power: 1" && echo "@/meter/1/volts: 2"; do sleep 0.2; done' \
		'publish = ["meter/1/#", "spare"]'
	shell_app logger 'cat >/dev/null' 'subscribe = ["meter/+/power", "+/1/power", "lamp"]'
	shell_app idle cat 'subscribe = ["meter/#"]'
	row logger
	row meter
	row idle 'autostart = false'
	boot
	ready logger meter
	exits 0 vyomactl graph --timeout "$VYOMA_SLOWDOWN"
	[[ $out =~ '"meter" -> "logger" [style=bold, label="/meter/1/power: '[0-9]+'"]' ]] || fail "$out"
	[[ $out =~ '"meter" -> "no app" [style=bold, label="/meter/1/#: '[0-9]+'"]' ]] || fail "$out"
	has '"meter" -> "idle" [style=dashed, color=gray50, fontcolor=gray50, label="/meter/1/#"]' "$out"
	exits 0 env "XDG_CACHE_HOME=$PWD" dot -Tplain <<<"$out"
	is '' "$err"
	is 'logger:meter/1/power idle:meter/1/# no app:spare' "$(vyomactl graph --timeout 0 --json |
		jq -r '[.edges[] | select(.listed) | .to + ":" + .topic] | join(" ")')"
}
