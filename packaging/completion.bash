# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for vyomactl, vyoma-run and vyomad. It learns what they take from their --help.

# Not compgen -W, which would expand what it is given.
_vyoma_offer() {
	local word

	while read -r word; do
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

_vyoma_options() {
	sed -En 's/^ +(--[a-z-]+).*/\1/p' <<<"$1"$'\n  --help' | sort -u
}

_vyoma_apps() {
	"$1" status 2>/dev/null | sed -En 's/^([^ :]+): .*/\1/p'
}

_vyoma_topics() {
	"$1" topics 2>/dev/null | sed -En '2,/^$/s/^([^ ]+) .*/\1/p'
}

# Its help has a line for each command, and under that the command's options.
_vyomactl_fleet() {
	local help

	help=$("$1" fleet --help 2>/dev/null) || return
	if ((COMP_CWORD == 2)); then
		_vyoma_offer "$2" < <(sed -En 's/^  ([a-z]+) [[:upper:][].*/\1/p' <<<"$help")
	elif [[ $2 == -* && ${COMP_WORDS[2]} =~ ^[a-z]+$ ]]; then
		help=$(sed -En "/^  ${COMP_WORDS[2]} /,/^(  [a-z]|\$)/s/^    /  /p; /^  --/p" <<<"$help")
		_vyoma_offer "$2" < <(_vyoma_options "$help")
	elif [[ $3 == --config || (${COMP_WORDS[2]} == upgrade && $3 != --@(box|except|wave|timeout)) ]]; then
		compopt -o default
	fi
}

_vyomactl() {
	local program=$1 word=$2 help usage kind i count=0

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_vyoma_offer "$word" < <("$program" --help | sed -En 's/^  ([a-z]+) .*/\1/p')
		return
	fi
	if [ "${COMP_WORDS[1]}" = fleet ]; then
		_vyomactl_fleet "$@"
		return
	fi
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
	read -ra usage <<<"$help"
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -* || $help =~ "  ${COMP_WORDS[i - 1]} "[[:upper:]] ]] || ((++count))
	done
	[[ ${usage[3]:-} != *...* ]] || count=0

	# What this word stands for: an option's value, or else the next argument.
	kind=${usage[3 + count]:-}
	[[ $3 != --* || ! $help =~ "  $3 "([[:upper:]]+) ]] || kind=${BASH_REMATCH[1]}
	case $word:$kind in
	-*) _vyoma_offer "$word" < <(_vyoma_options "$help") ;;
	*:*NAME*) _vyoma_offer "$word" < <(_vyoma_apps "$program") ;;
	*:TOPIC | *:*PATTERN*) _vyoma_offer "$word" < <(_vyoma_topics "$program") ;;
	*:COMMAND) _vyoma_offer "$word" < <(sed -En 's/^  ([a-z]+) [][A-Z].*/\1/p' <<<"$help") ;;
	*:LEVEL) _vyoma_offer "$word" <<<$'error\nwarn\ninfo\ndebug' ;;
	*:FILE | *:FOLDER | *:DIR | *:PREFIX | *:*PATH*) compopt -o default ;;
	esac
}

_vyoma_program() {
	COMPREPLY=()
	[[ $2 != -* ]] || _vyoma_offer "$2" < <(_vyoma_options "$("$1" --help)")
}

complete -F _vyomactl vyomactl
complete -o default -F _vyoma_program vyoma-run vyomad
