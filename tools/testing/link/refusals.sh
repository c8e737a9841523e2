# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2034 # the harness sets the variables, and reads $patience
# Refusals that take the link minutes to judge. host/uplink.sh has the others.

# shellcheck source=tools/testing/link/piped.sh
. "$top/tools/testing/link/piped.sh"

test_a_line_that_is_refused_with_no_reason_is_given_up_in_the_end() {
	local patience=300

	piped_begin
	odd_broker
	link_start 'tls: false'
	readings 0 0 vague
	readings 1 9
	eventually grep -q ' 9 ' heard
	is 1-9 "$(runs)"
	shows '.waiting == 0 and .dropped == {refused: 1} and .counts.refusals >= 8 and .counts.sent == 9'
}
