// SPDX-License-Identifier: MIT

#include <stdarg.h>

#include "lib/base/text.h"
#include "run/sandbox/refusal.h"

/* An app that tries one port or path after another must not flood its log. */
#define KINDS_MAX 64

static struct vyoma_strings told;
static void (*teller)(const char *sentence);

void refusals_begin(void (*tell)(const char *sentence))
{
	vyoma_strings_clear(&told);
	teller = tell;
}

void refusal_note(const char *grant, const char *what, ...)
{
	__cleanup(freep) char *sentence = NULL, *shown = NULL;
	char action[256];
	va_list args;

	va_start(args, what);
	vsnprintf(action, sizeof(action), what, args);
	va_end(args);
	if (told.count == KINDS_MAX || vyoma_strings_has(&told, action))
		return;
	vyoma_strings_add(&told, action);
	sentence = grant ? vyoma_format("the sandbox refused to %s: to allow it, add %s", action,
					grant) :
			   vyoma_format("the sandbox refused to %s: no grant allows that", action);
	shown = vyoma_escape(sentence, strlen(sentence));
	teller(shown);
}
