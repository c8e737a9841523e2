# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# vyoma-run --standalone, with no module, and as a user who is not root.

# Brings the programs and these apps to where any user can reach them, and fills in "alone".
unprivileged() {
	mkdir -p bin home tmp
	cp "$build"/bin/vyoma-{run,compile} bin
	cp "$@" .
	as_user=(env -u VYOMA_CACHE -u XDG_CACHE_HOME "HOME=$PWD/home" "TMPDIR=$PWD/tmp" "PATH=$PWD/bin:$PATH")
	if ((EUID == 0)); then
		chown -R nobody .
		as_user=(setpriv --reuid nobody --regid nogroup --clear-groups "${as_user[@]}")
	fi
	alone=("${as_user[@]}" vyoma-run --standalone)
}

test_text_goes_in_and_all_output_comes_out() {
	unprivileged "${previews[@]}"
	printf '\xef\xbb\xbfone\r\n\r\nVYOMA_INPUT:key:a\r\n@b: two' >saved
	for app in probe1.wasm probe2.wasm; do
		prints $'@reply: one\n@reply: \n@reply: VYOMA_INPUT:key:a\n@reply: @b: two' \
			"${alone[@]}" $app prefix '@reply: ' <saved
		"${alone[@]}" $app print $'@a: one\r\n@supervisor: ping\n\e[m@last' $'@b: e\n' >out 2>err
		cmp out <(printf '@a: one\r\n@supervisor: ping\n\e[m@last')
		cmp err <(echo '@b: e')
		prints '' "${alone[@]}" $app prefix '>' </dev/null
		prints 'got hello' "${alone[@]}" $app poll 60000 <<<hello
		prints timeout "${alone[@]}" $app poll 20 < <(sleep 5)
		exits 1 "${alone[@]}" $app exit 1
		exits 134 "${alone[@]}" $app wild 7ffffff0
		has "${app%.wasm} trapped: out of bounds memory access" "$err"
	done
	exits 200 "${alone[@]}" probe1.wasm exit 200
	cp probe1.wasm 'no name.wasm'
	prints '[a]' "${alone[@]}" 'no name.wasm' args a
}

# Lines are so short that the reads end between each CR and what follows it, many times.
test_only_a_cr_that_ends_a_line_is_removed() {
	unprivileged "$apps/probe1.wasm"
	python3 -c 'import os, random
random.seed(os.environ.get("VYOMA_SEED", 1))
print("".join(random.choices("\r\r\nx", k=400000)), end="x\r")' >text
	cmp <(sed 's/\r$//' text && echo) <("${alone[@]}" probe1.wasm prefix '' <text)
}

test_stdin_can_be_non_blocking() {
	unprivileged "$apps/probe1.wasm"
	# Its third step waits for a line, and the last one copies the rest.
	# shellcheck disable=SC2094 # the writer waits for the app's output
	"${alone[@]}" probe1.wasm nonblocking >out < <(
		eventually grep ping out && echo pong && eventually grep blocking out && echo hello
	)
	is $'@supervisor: ping\nblocking\nhello' "$(<out)"
}

test_a_manifest_applies_and_its_data_is_new_each_time() {
	unprivileged "$apps/probe1.wasm"
	manifest app "$PWD/probe1.wasm" '' 'filesystem = true' '[limits]' 'memory = "16M"' 'cpu = "50%"'
	sed -i 's/^args.*/env = { A = "b" }/' etc/app/vyoma.toml
	manifest fixed "$PWD/probe1.wasm" '"args", "one"'
	chmod -R a+rX etc
	prints $'[one]\n[two]' "${alone[@]}" etc/fixed/vyoma.toml two
	prints $'[A=b]\n[VYOMA_NAME=app]' "${alone[@]}" etc/app env
	is '' "$err"
	exits 0 "${alone[@]}" etc/app allocate 8
	exits 1 "${alone[@]}" etc/app allocate 20

	exits 0 "${alone[@]}" etc/app redirect /data/file
	exits 1 "${alone[@]}" etc/app copy /data/file /data/copy
	is '' "$(ls tmp)"
	exits 0 "${alone[@]}" --dir home::/data etc/app redirect /data/file
	is '@nobody: to the file' "$(<home/file)"

	"${alone[@]}" etc/app sleep 60000 &
	eventually compgen -G 'tmp/vyoma-data-*'
	eventually pgrep -P $!
	kill -KILL $!
	eventually says '' ls tmp
}

test_code_is_cached_in_the_users_own_folder() {
	unprivileged "$examples/pong.wasm"
	prints '@reply: pong to a' "${as_user[@]}" HOME=/nonexistent vyoma-run --standalone pong.wasm <<<a
	prints '@reply: pong to a' "${alone[@]}" pong.wasm <<<a
	exits 0 "${as_user[@]}" "XDG_CACHE_HOME=$PWD/tmp" vyoma-run --standalone --precompile pong.wasm
	is 2 "$(find home/.cache/vyoma-run tmp/vyoma-run -type f | wc -l)"
	rm bin/vyoma-compile
	prints '@reply: pong to b' "${alone[@]}" pong.wasm <<<b
}

test_errors_name_the_next_step() {
	unprivileged "$examples/pong.wasm"
	manifest native /bin/cat ''
	chmod -R a+rX etc
	refuses 125 'runs only WASI apps, and cat is a Linux program' "${alone[@]}" --native cat
	refuses 125 'runs only WASI apps, and /bin/cat is' "${alone[@]}" /bin/cat
	refuses 125 'runs only WASI apps, and /bin/cat is' "${alone[@]}" etc/native
	refuses 125 'cannot open absent.wasm' "${alone[@]}" absent.wasm
}

test_the_script_of_the_howto_passes_and_fails() {
	unprivileged "$examples"/words/c/{words.wasm,vyoma.toml}
	sed -n '/^    # test-words/,/^[^ ]/s/^    //p' "$top/Documentation/howto.rst" >test-words
	chmod a+r test-words
	prints '' "${as_user[@]}" sh test-words
	sed -i 's/1 of 4/1 of 5/' test-words
	exits 1 "${as_user[@]}" sh test-words
	has '@reply: 1 of 4' "$out"
}

test_a_drained_socket_is_not_readable() {
	unprivileged "$apps/probe2.wasm"
	prints $'drained\ndrained' "${alone[@]}" --net probe2.wasm pair 127.0.0.1:0
}
