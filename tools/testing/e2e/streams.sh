# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# The short cut from a component's streams to stdio must do just what Wasmtime's own way does.

test_a_bad_pointer_or_handle_traps() {
	while read -r how cause; do
		exits 134 vyoma-run --standalone "$apps/streams.wasm" "$how" <<<abcdefgh
		is abcdef "$out"
		has "$cause" "$err"
	done <<-EOF
		bytes list pointer/length out of bounds
		write-result pointer out of bounds
		read-result pointer out of bounds
		alignment pointer not aligned
		input wrong type
		dropped unknown handle
		allocator cannot leave component instance
	EOF
}

test_a_handle_that_is_used_again_leads_to_its_new_stream() {
	prints output vyoma-run "$apps/streams.wasm" reuse
	is error "$err"
}

test_a_write_that_fails_is_told_to_the_app_and_not_made_again() {
	start sink "$apps/probe1.wasm" prefix ''
	vyoma-run "$apps/streams.wasm" print $'@sink: 1\n' $'plain\n@sink: 2\n' $'@sink: 3\n' >/dev/full 2>results
	is '[true, false, true]' "$(<results)"
	eventually says $'1\n2\n3' cat sink.out
}

test_an_app_that_waits_on_a_pollable_sleeps_until_a_line_or_the_end() {
	start server "$apps/streams.wasm" echo
	for line in one 'and two'; do
		asleep $!
		vyomactl send server "$line"
	done
	eventually says $'one\nand two' cat server.out
	prints last vyoma-run "$apps/streams.wasm" echo < <(echo last && sleep 0.5)
}
