// SPDX-License-Identifier: MIT
/* The line protocol, held against a slow and plain reading of its manual. */

#include <ctype.h>
#include <linux/vyoma_topic.h>
#include <sys/param.h>
#include <wchar.h>

#include "target.h"

#define UNDECIDED_MAX (VYOMA_TOPIC_SCAN_MAX + 2) /* the longest start that can be undecided */

static bool is_level(const char *text, size_t len)
{
	for (const char *c = text; c < text + len; c++)
		if (!(isascii(*c) && isalnum(*c)) && *c != '-' && *c != '_')
			return false;
	return len;
}

/* Returns 0 if any is illegal. */
static unsigned int count_levels(const char *text, size_t len, bool wildcards)
{
	const char *end = text + len;

	for (unsigned int levels = 1;; levels++) {
		const char *slash = memchr(text, '/', end - text);
		size_t size = (slash ?: end) - text;

		if (!is_level(text, size) &&
		    !(wildcards && size == 1 && (*text == '+' || (*text == '#' && !slash))))
			return 0;
		if (!slash)
			return levels;
		text = slash + 1;
	}
}

static bool is_name(const char *text, size_t len)
{
	unsigned int levels = count_levels(text, len, false);

	return len <= VYOMA_NAME_MAX && (levels == 1 || levels == 2);
}

/* Whether it is spelt as NAME@BOX, which does not say that the two fit together. */
static bool is_address(const char *text, size_t len)
{
	const char *at = memchr(text, '@', len);
	size_t box = at ? text + len - at - 1 : 0;

	return at && is_name(text, at - text) && is_level(at + 1, box) && box <= VYOMA_BOX_MAX;
}

static void check_folded(const char *folded, const char *text, size_t len)
{
	HOLDS(!folded[len]);
	for (size_t i = 0; i < len; i++)
		HOLDS(folded[i] == (text[i] == '_' ? '-' : tolower(text[i])));
}

static bool check_name(const char *text, size_t len)
{
	char line[VYOMA_HEAD_MAX];
	struct vyoma_name name;
	struct vyoma_head head;
	bool legal = vyoma_name_parse(&name, text, len);

	HOLDS(legal == is_name(text, len));
	HOLDS(vyoma_address_parse(&head.target, text, len) ==
	      (is_address(text, len) && len <= VYOMA_NAME_MAX));
	if (!legal)
		return false;
	HOLDS(name.len == len);
	check_folded(name.text, text, len);
	HOLDS(vyoma_head_put(line, &name) == line + len + 3);
	HOLDS(vyoma_head_parse(&head, line, len + 3) == (int)len + 3);
	HOLDS(vyoma_name_equal(&name, &head.target));
	return true;
}

static enum vyoma_target target_of(const char *text, size_t len)
{
	static const char *const special[] = { [VYOMA_TO_BROADCAST] = "broadcast",
					       [VYOMA_TO_REPLY] = "reply",
					       [VYOMA_TO_SUPERVISOR] = "supervisor",
					       [VYOMA_TO_DEVICE] = "device" };

	for (size_t to = VYOMA_TO_BROADCAST; to < ARRAY_SIZE(special); to++)
		if (len == strlen(special[to]) && !strncasecmp(text, special[to], len))
			return to;
	return VYOMA_TO_NAME;
}

/* Reads what is between "@" and ":" into @head, but for the target's text and length. */
static bool read_head(struct vyoma_head *head, size_t *target_len, const char *text, size_t len)
{
	const char *mark = memchr(text, '?', len) ?: memchr(text, '#', len);
	size_t rest = mark ? text + len - mark - 1 : 0;

	*target_len = mark ? (size_t)(mark - text) : len;
	if (*text == '/') {
		unsigned int levels = count_levels(text + 1, len - 1, false);

		head->to = VYOMA_TO_TOPIC;
		head->too_long = len - 1 > VYOMA_TOPIC_MAX || levels > VYOMA_TOPIC_LEVELS;
		return levels && len - 1 <= VYOMA_TOPIC_SCAN_MAX;
	}
	head->remote = is_address(text, *target_len);
	head->too_long = *target_len > VYOMA_NAME_MAX;
	if (!head->remote && !is_name(text, *target_len))
		return false;
	if (!mark) {
		head->to = target_of(text, len);
		return true;
	}
	if (*mark == '?') {
		head->to = VYOMA_TO_CALL;
		head->too_long |= rest > VYOMA_TAG_MAX;
		head->tag = mark + 1;
		head->tag_len = rest;
		return is_name(mark + 1, rest);
	}
	head->to = VYOMA_TO_ANSWER;
	if (!rest || rest > VYOMA_ID_DIGITS || strspn(mark + 1, "0123456789") != rest)
		return false;
	head->id = strtoull(mark + 1, NULL, 10);
	return true;
}

/* The short cut for a line with the target of the one before must agree with the long way. */
static void check_repeat(const struct vyoma_head *before, const char *line, size_t len)
{
	int size = vyoma_head_repeats(before, line, len);
	struct vyoma_head head;

	HOLDS(!size || (vyoma_head_parse(&head, line, len) == size && head.to == before->to &&
			!head.too_long && vyoma_name_equal(&head.target, &before->target)));
}

static bool check_head(const char *line, size_t len)
{
	const char *colon = memchr(line, ':', len);
	struct vyoma_head head, expected = {};
	int size = vyoma_head_parse(&head, line, len);
	size_t target_len, end = colon ? (size_t)(colon - line) : len;
	bool message = line[0] == '@' && colon &&
		       read_head(&expected, &target_len, line + 1, colon - line - 1);

	HOLDS((size > 0) == message);
	if (message) {
		HOLDS(size == colon + 1 - line + (colon + 1 < line + len && colon[1] == ' '));
		HOLDS(head.to == expected.to && head.too_long == expected.too_long);
		HOLDS(head.remote == expected.remote);
		HOLDS(head.to != VYOMA_TO_CALL ||
		      (head.tag == expected.tag && head.tag_len == expected.tag_len));
		HOLDS(head.to != VYOMA_TO_ANSWER || head.id == expected.id);
		HOLDS(head.too_long || size <= VYOMA_HEAD_MAX);
		/* Of a target that is too long, the event of its drop names as much as fits. */
		HOLDS(head.target.len ==
		      MIN(target_len, head.remote ? VYOMA_NAME_MAX : VYOMA_TOPIC_MAX + 1));
		check_folded(head.target.text, line + 1, head.target.len);
	}
	if (message && head.to <= VYOMA_TO_TOPIC && !head.too_long) {
		check_repeat(&head, line, len);
		check_repeat(&head, line + size, len - size);
	}
	HOLDS(size != VYOMA_HEAD_UNDECIDED || (len <= UNDECIDED_MAX && !colon));

	/*
	 * However a write splits the line, no verdict on its start is taken back. The middle of a
	 * long head is cut at fewer places, or these cuts would take nearly all the time.
	 */
	for (size_t cut = 1; cut < len && cut < end + 3;
	     cut += cut < 32 || cut + 32 > end ? 1 : 29) {
		int early = vyoma_head_parse(&head, line, cut);

		HOLDS(early == VYOMA_HEAD_UNDECIDED || early == size ||
		      (early == (int)cut && size == early + 1));
	}
	return message;
}

static bool check_pattern(struct vyoma_pattern *pattern, const char *text, size_t len)
{
	const char *refusal = vyoma_pattern_parse(pattern, text, len);
	unsigned int levels = count_levels(text, len, true);

	HOLDS(!refusal == (levels && levels <= VYOMA_TOPIC_LEVELS && len <= VYOMA_TOPIC_MAX));
	if (VYOMA_IS(text, len, "+/#"))
		HOLDS(!strcmp(pattern->text, "#"));
	else if (!refusal)
		check_folded(pattern->text, text, len);
	return !refusal;
}

/* Takes both apart as it goes. */
static bool matches(char *pattern, char *topic)
{
	while (pattern) {
		const char *wanted = strsep(&pattern, "/"), *level = strsep(&topic, "/");

		if (*wanted == '#')
			return true;
		if (!level || (*wanted != '+' && strcmp(wanted, level) != 0))
			return false;
	}
	return !topic;
}

/*
 * Two patterns with a space between them. The hardest topics of the second are those with a
 * level that no pattern can name for each '+', and with any number of them for a '#'.
 */
static bool check_patterns(const char *text, size_t len)
{
	const char *space = memchr(text, ' ', len);
	struct vyoma_pattern wide, narrow;
	bool all = true;

	if (!check_pattern(&wide, text, space ? (size_t)(space - text) : len) || !space ||
	    !check_pattern(&narrow, space + 1, text + len - space - 1))
		return false;
	for (int more = 0; more <= VYOMA_TOPIC_LEVELS; more++) {
		char topic[2 * VYOMA_TOPIC_MAX], *end = stpcpy(topic, narrow.text);
		struct vyoma_pattern copy = wide;

		if (end[-1] == '#') {
			for (int i = 0; i < more; i++)
				end = stpcpy(end - 1, "+/#");
			if (end - topic == 1)
				continue;
			end[-2] = '\0';
		}
		all &= matches(copy.text, topic);
	}
	HOLDS(vyoma_pattern_covers(wide.text, narrow.text) == all);
	return true;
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
	static const char *const ours[] = { "VYOMA_INPUT:",    "VYOMA_SYSTEM:", "VYOMA_DEVICE:",
					    "VYOMA_HANDOVER:", "VYOMA_TOPIC:",	"VYOMA_ANSWER:",
					    "VYOMA_FAILED:",   "VYOMA_TIMER:" };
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
	bool patterns = check_patterns(data, len);

	check_break(data, len);
	return check_forged(data, len) || name || message || patterns;
}

static void seed_head(const char *start, int more)
{
	__cleanup(freep) char *line = vyoma_format("%s%0*d: x", start, more, 1);

	seed(line, strlen(line));
}

void fuzz_start(void)
{
	char longest[VYOMA_NAME_MAX];

	SEED("Acme/my_app-2");
	SEED("@reply: a line that takes more than two words\r\n");
	SEED("@/Meter/1/power_factor: 12");
	SEED("@/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16:");
	SEED("@acme/pong?Tag_7: hello");
	SEED("@ping#42: hello");
	SEED("@the-logger: @the-logger: again");
	SEED("meter/+/# Meter/1/+/#");
	SEED("+/+/3/4/5/6/7/8/9/10/11/12/13/14/15/16 #");
	SEED(" \t\xc2\xa0\xe2\x80\x83\xe3\x80\x80\xef\xbb\xbfVYOMA_INPUT:key:a");
	SEED("VYOMA_HANDOVER:VYOMA_DEVICE:VYOMA_SYSTEM:");
	SEED("VYOMA_TOPIC:VYOMA_ANSWER:VYOMA_FAILED:VYOMA_TIMER:");
	seed(memset(longest, 'a', sizeof(longest)), sizeof(longest));
	seed_head("@", VYOMA_NAME_MAX);
	seed_head("@/", VYOMA_TOPIC_MAX);
	seed_head("@/", VYOMA_TOPIC_SCAN_MAX);
	seed_head("@a?", VYOMA_TAG_MAX);
	seed_head("@a?", VYOMA_NAME_MAX);
	seed_head("@a#", VYOMA_ID_DIGITS);
}
