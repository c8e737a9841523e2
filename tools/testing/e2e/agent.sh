# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables; apps expand their own
# Native apps that do what a test tells them, from inside the sandbox.

# agent NAME [LINE...]: it runs each line that it is sent, and answers with the output.
agent() {
	shell_app "$1" 'while read -r line; do echo "@reply: $(eval "$line" 2>&1 </dev/null | tr "\n" " ")"; done' "${@:2}"
}

ask() {
	vyomactl call "$1" --timeout 120 -- "$2"
}

# python_agent NAME [LINE...]: it runs each line as Python, and answers "ok" or the errno's name.
python_agent() {
	manifest "$1" /usr/bin/python3 '"-S", "sockets.py"' "${@:2}"
	cp "$top/tools/testing/e2e/sockets.py" "etc/$1/"
}

# gets ANSWER APP STATEMENT
gets() {
	is "$1" "$(ask "$2" "$3")"
}
