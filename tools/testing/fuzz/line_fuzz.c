// SPDX-License-Identifier: MIT
/* The line protocol, held against a slow and plain reading of its manual. */

#include <ctype.h>
#include <linux/vyoma_line.h>
#include <wchar.h>

#include "target.h"

static bool is_name(const char *text, size_t len)
{
	const char *slash = memchr(text, '/', len);

	for (const char *c = text; c < text + len; c++)
		if (c != slash && !(isascii(*c) && isalnum(*c)) && *c != '-' && *c != '_')
			return false;
	return len && len <= VYOMA_NAME_MAX && slash != text && slash != text + len - 1;
}

static void check_folded(const struct vyoma_name *name, const char *text, size_t len)
{
	HOLDS(name->len == len && !name->text[len]);
	for (size_t i = 0; i < len; i++)
		HOLDS(name->text[i] == (text[i] == '_' ? '-' : tolower(text[i])));
}

static bool check_name(const char *text, size_t len)
{
	char head[VYOMA_HEAD_MAX];
	struct vyoma_name name;
	struct vyoma_head again;
	bool legal = vyoma_name_parse(&name, text, len);

	HOLDS(legal == is_name(text, len));
	if (!legal)
		return false;
	check_folded(&name, text, len);
	HOLDS(vyoma_head_put(head, &name) == head + len + 3);
	HOLDS(vyoma_head_parse(&again, head, len + 3) == (int)len + 3);
	HOLDS(vyoma_name_equal(&name, &again.target));
	return true;
}

static bool check_head(const char *line, size_t len)
{
	const char *colon = memchr(line, ':', len);
	struct vyoma_head target = {};
	int head = vyoma_head_parse(&target, line, len);
	bool message = line[0] == '@' && colon && is_name(line + 1, colon - line - 1);

	if (target.to >= VYOMA_TO_TOPIC)
		return false;
	HOLDS((head > 0) == message);
	if (message) {
		HOLDS(head == colon + 1 - line + (colon + 1 < line + len && colon[1] == ' '));
		check_folded(&target.target, line + 1, colon - line - 1);
	}
	/* The kernel holds an undecided start in a buffer of this size. */
	HOLDS(head != VYOMA_HEAD_UNDECIDED || (len < VYOMA_HEAD_MAX && !colon));

	/* However a write splits the line, no verdict on its start is taken back. */
	for (size_t cut = 1; cut < len && cut <= VYOMA_HEAD_MAX; cut++) {
		int early = vyoma_head_parse(&target, line, cut);

		HOLDS(early == VYOMA_HEAD_UNDECIDED || early == head ||
		      (early == (int)cut && head == early + 1));
	}
	return message;
}

/* From each alignment, since the search goes by words. */
static void check_break(const char *text, size_t len)
{
	for (size_t from = 0; from <= len && from < sizeof(long); from++) {
		size_t end = from;

		while (end < len && text[end] != '\n' && text[end] != '\r')
			end++;
		HOLDS(vyoma_find_break(text + from, len - from) == end - from);
	}
}

/* Unicode's White_Space beyond ASCII, and the BOM. */
static size_t trimmed(const char *text, size_t len)
{
	static const wchar_t spaces[] = { 0x85,	  0xa0,	  0x1680, 0x2000, 0x2001, 0x2002, 0x2003,
					  0x2004, 0x2005, 0x2006, 0x2007, 0x2008, 0x2009, 0x200a,
					  0x2028, 0x2029, 0x202f, 0x205f, 0x3000, 0xfeff };
	size_t at = 0;

	while (at < len) {
		wchar_t c;
		size_t size = mbrtowc(&c, text + at, len - at, &(mbstate_t){}) ?: 1;

		if (size > len - at || (c > ' ' && !wmemchr(spaces, c, ARRAY_SIZE(spaces))))
			break;
		at += size;
	}
	return at;
}

static bool check_forged(const char *text, size_t len)
{
	static const char *const ours[] = { "VYOMA_INPUT:", "VYOMA_SYSTEM:", "VYOMA_DEVICE:",
					    "VYOMA_HANDOVER:" };
	bool forged = vyoma_text_forged(text, len), found = false;
	size_t start = trimmed(text, len);

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		const char *at = memmem(text, len, ours[i], strlen(ours[i]));

		HOLDS(forged || at != text + start);
		found |= at != NULL;
	}
	HOLDS(found || !forged);
	/* No letter or digit is padding. */
	for (const char *c = text; forged && *c != 'V'; c++)
		HOLDS(!isascii(*c) || !isgraph(*c));
	return forged;
}

bool fuzz_one(const char *data, size_t len)
{
	bool name = check_name(data, len), message = len && check_head(data, len);

	check_break(data, len);
	return check_forged(data, len) || name || message;
}

void fuzz_start(void)
{
	char longest[VYOMA_HEAD_MAX];

	SEED("Acme/my_app-2");
	SEED("@reply: a line that takes more than two words\r\n");
	SEED(" \t\xc2\xa0\xe2\x80\x83\xe3\x80\x80\xef\xbb\xbfVYOMA_INPUT:key:a");
	SEED("VYOMA_HANDOVER:VYOMA_DEVICE:VYOMA_SYSTEM:");
	memset(longest, 'a', sizeof(longest));
	seed(longest, VYOMA_NAME_MAX);
	longest[0] = '@';
	longest[VYOMA_NAME_MAX + 1] = ':';
	seed(longest, sizeof(longest));
}
