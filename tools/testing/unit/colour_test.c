// SPDX-License-Identifier: MIT
/* What is removed from a line of a log as colour, and what is not. */

#include <kselftest_harness.h>

#include "../random.h"
#include "lib/base/log_colour.h"

TEST(colour_goes_from_any_text_and_all_else_stays)
{
	static const char *const colours[] = { "\033[m", "\033[1;39m", "\033[38:2::1:2:3m",
					       "\033[01;31m\033[K", "\033(B\033[m" };
	static const char *const others[] = { "m",     "[0m",	    "\xc3\xa9", "\033[2J",
					      "\033x", "\033[?25m", "x\033[K",	"\033(Bx" };
	static const char *const ends[] = { "", "\033", "\033[", "\033[31", "\033(B" };

	for (int round = 0; round < 20000; round++) {
		char text[256] = "", plain[256] = "", *in = text, *out = plain;

		for (int left = (int)below(10); left >= 0; left--) {
			const char *part = left ? PICK(others) : PICK(ends);

			if (below(2))
				in = stpcpy(in, PICK(colours));
			in = stpcpy(in, part);
			out = stpcpy(out, part);
		}
		/* What lies past the end must not complete a sequence. */
		*in = 'm';
		text[vyoma_strip_colour(text, in - text)] = '\0';
		ASSERT_STREQ(plain, text);
	}
}

TEST_HARNESS_MAIN
