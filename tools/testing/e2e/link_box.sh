# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# The link as a part of a box whose broker is down. tools/testing/link/ has what needs a broker.

# offline_link [LINE...]
offline_link() {
	printf '%s\n' '[link]' 'box = "plant-7"' 'broker = "mqtt://127.0.0.1"' 'export = ["meter/#"]' "$@" \
		>>etc/boot.toml
}

test_the_link_spools_from_the_first_line_to_the_last_and_reports_show_it() {
	shell_app meter 'trap "" TERM; echo @/meter/power: first; cat; sleep 0.5; echo @/meter/power: last' \
		'publish = ["meter/#"]'
	row meter
	offline_link
	boot
	ready meter
	vyomactl shutdown
	wait "$daemon"
	echo '# again' >etc/meter/app.sh
	boot
	eventually says '2 unreachable' field link '.link | "\(.waiting) \(.cause)"'
	exits 0 vyomactl status link
	[[ $out =~ connection\ +down\ for\ [0-9ms]+\ \(unreachable\):\ [^$'\n']*refused ]] || fail "$out"
	[[ $out =~ spool\ +2\ lines\ waiting\ in\ [0-9]+B,\ the\ oldest\ for\ [0-9] ]] || fail "$out"
	has '(unreachable), 2 lines waiting' "$(vyomactl top)"
	exits 0 vyomactl metrics
	for part in 'up 0' 'problem{cause="unreachable"} 1' 'waiting_lines 2' 'drops_total 0'; do
		has $'\n'"vyoma_link_$part"$'\n' "$out"
	done
	echo 'apps = []' >etc/boot.toml
	vyomactl reload
	lacks vyoma_link "$(vyomactl metrics)"
	[ -n "$(ls state/data/@link)" ]
}

test_the_links_password_is_its_own_and_a_reload_takes_up_a_new_one() {
	local pid

	mkdir vault
	echo first >vault/password
	keeper other
	offline_link 'user = "u"' 'password_file = "../vault/password"'
	boot
	ready link other
	pid=$(pid_of link)
	prints first cat "/proc/$pid/root/secrets/password_file"
	((1900000000 <= $(stat -c %u "/proc/$pid"))) || fail 'the link has no user of its own'
	has 'No such file' "$(tell other "cat $PWD/vault/password")"
	vyomactl reload
	is "$pid" "$(pid_of link)"
	echo second >vault/password
	vyomactl reload
	ready link
	prints second cat "/proc/$(pid_of link)/root/secrets/password_file"
}

test_a_wrong_link_or_a_missing_program_keeps_no_app_down() {
	mkdir bin
	cp "$build"/bin/{vyomad,vyoma-run,vyomactl} bin/
	PATH=$PWD/bin:$PATH
	keeper other
	offline_link 'cert = "box.crt"'
	boot
	is alive "$(tell other 'echo alive')"
	refuses 4 'boot.toml:5: ca, cert and key are for TLS' vyomactl status link
	sed -i /^cert/d etc/boot.toml
	refuses 1 'install the package vyoma-link' vyomactl check
	vyomactl reload
	vyomactl pub meter/power held
	exits 3 vyomactl status link
	has 'install the package vyoma-link' "$out"
	has 'down (not-running)' "$out"
	cp "$build/bin/vyoma-link" bin/
	vyomactl restart link
	eventually says 1 field link .link.waiting
}

test_an_app_called_link_is_ordinary_and_other_boxes_are_peers() {
	keeper link
	shell_app lister 'exec cat' 'peers = ["Alarm@Plant_8"]'
	row lister
	shell_app anyone 'while read -r line; do echo "@alarm@plant-8?1: $line"; read -r line; echo "$line"; done'
	row anyone
	boot
	is alive "$(tell link 'echo alive')"
	is null "$(field link .link)"
	refuses 1 'or this box has no link to it' vyomactl send alarm@plant-8 fire
	refuses 1 'or this box has no link to it' vyomactl call alarm@plant-8 fire
	refuses 2 "'plant.8' is not a box's name" vyomactl send alarm@plant.8 fire
	exits 0 vyomactl graph --timeout 0
	has '"lister" -> "alarm@plant-8" [style=dashed' "$out"
	lacks 'not running' "$out"
	# A command can only narrow what the manifest allows.
	vyomactl restart anyone --peer alarm@plant-8
	vyomactl send anyone fire
	logged anyone VYOMA_FAILED:1:denied
}
