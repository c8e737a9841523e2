# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Judges the file "heard", whose lines are "TOPIC PAYLOAD seq:N time:N series:N".

# The payloads in order of their first arrival, with each run of numbers as "FIRST-LAST".
runs() {
	awk '!seen[$2]++ { if ($2 != last + 1 || NR == 1) printf "%s%s-", NR == 1 ? "" : last " ", $2 + 0; last = $2 + 0 }
		END { print last }' heard
}

# No series and number may stand for two lines.
numbers_are_unique() {
	is '' "$(awk '{ key = $5 $3 } key in text && text[key] != $2 { print } { text[key] = $2 }' heard)"
}
