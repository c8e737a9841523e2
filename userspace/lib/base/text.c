// SPDX-License-Identifier: MIT

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

#include "lib/base/text.h"
#include "lib/base/util.h"

/* Fails with a sentence that quotes @text. */
static int refuse(const char *text, const char *why)
{
	__cleanup(freep) char *shown = vyoma_escape(text, strnlen(text, 200));

	return vyoma_fail(EINVAL, "'%s' %s", shown, why);
}

int vyoma_parse_name(struct vyoma_name *name, const char *text)
{
	if (vyoma_name_parse(name, text, strlen(text)))
		return 0;
	if (strlen(text) > VYOMA_NAME_MAX)
		return refuse(text, "is too long for a name: use at most 128 bytes");
	return refuse(text, "is not a name: use letters, digits and '-', with at most one '/'");
}

/* A name that an app can hold. */
int vyoma_parse_app_name(struct vyoma_name *name, const char *text)
{
	int err = vyoma_parse_name(name, text);

	if (!err && vyoma_name_reserved(name))
		return refuse(text, "is a reserved name: choose another");
	return err;
}

int vyoma_parse_box(struct vyoma_name *box, const char *text)
{
	if (vyoma_box_parse(box, text, strlen(text)))
		return 0;
	return refuse(text, "is not a box's name: use up to 63 letters, digits and '-'");
}

/* A name, or NAME@BOX for an app on another box. */
int vyoma_parse_peer(struct vyoma_name *peer, const char *text)
{
	const char *at = strchr(text, '@');
	__cleanup(freep) char *name = NULL;

	if (!at)
		return vyoma_parse_name(peer, text);
	if (at == text || !at[1])
		return refuse(text, "is not a name: write NAME, or NAME@BOX for another box");
	name = vyoma_need(strndup(text, at - text));
	if (vyoma_parse_app_name(peer, name) || vyoma_parse_box(peer, at + 1))
		return -EINVAL;
	if (!vyoma_address_parse(peer, text, strlen(text)))
		return refuse(text, "is too long for NAME@BOX: use at most 128 bytes in all");
	return 0;
}

static int parse_levels(struct vyoma_pattern *pattern, const char *text, const char *noun)
{
	const char *flaw = vyoma_pattern_parse(pattern, text, strlen(text));
	char why[128];

	if (!flaw)
		return 0;
	snprintf(why, sizeof(why), "is not a %s: %s", noun, flaw);
	return refuse(text, why);
}

int vyoma_parse_pattern(struct vyoma_pattern *pattern, const char *text)
{
	return parse_levels(pattern, text, "pattern");
}

int vyoma_parse_topic(struct vyoma_pattern *topic, const char *text)
{
	if (strchr(text, '+') || strchr(text, '#'))
		return refuse(text,
			      "has a wildcard, which is only for subscribing: name one topic");
	return parse_levels(topic, text, "topic");
}

int vyoma_parse_number(uint64_t *number, const char *text, uint64_t max)
{
	char why[64], *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	if (isdigit((unsigned char)text[0]) && !*end && !errno && *number <= max)
		return 0;
	snprintf(why, sizeof(why), "is not a number from 0 to %" PRIu64, max);
	return refuse(text, why);
}

/* Reads digits with an optional fraction, and none of strtod()'s other forms. */
static const char *parse_decimal(double *value, const char *text)
{
	size_t len = strspn(text, "0123456789.");
	char *end;

	*value = strtod(text, &end);
	return len && end == text + len ? end + strspn(end, " ") : NULL;
}

/* "65536", "64K", "1.5 MiB", "2gb": every unit is a power of 1,024. */
int vyoma_parse_size(uint64_t *bytes, const char *text)
{
	static const char units[] = "kmgt";
	double value;
	const char *rest = parse_decimal(&value, text), *unit;

	unit = rest && *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
	if (unit) {
		value *= (double)(UINT64_C(1024) << 10 * (unit - units));
		rest += 1 + (tolower((unsigned char)rest[1]) == 'i');
	}
	if (!rest || (*rest && strcasecmp(rest, "b") != 0) || value < 1 || value >= 0x1p62)
		return refuse(text, "is not a size: write it like 512K, 64M or 1G");
	*bytes = (uint64_t)value;
	return 0;
}

int vyoma_parse_seconds(int64_t *ms, const char *text)
{
	double value;
	const char *rest = parse_decimal(&value, text);

	if (!rest || (*rest && strcasecmp(rest, "s") != 0) || value > 2e6)
		return refuse(text, "is not a time: give seconds, like 5 or 0.5, up to 2000000");
	*ms = (int64_t)(value * 1000 + 0.5);
	return 0;
}

static size_t without_final_dot(const char *host)
{
	size_t len = strlen(host);

	return len - (len && host[len - 1] == '.');
}

bool vyoma_same_host(const char *a, const char *b)
{
	size_t len = without_final_dot(a);
	struct in6_addr first, second;

	if (inet_pton(AF_INET6, a, &first) == 1 && inet_pton(AF_INET6, b, &second) == 1)
		return IN6_ARE_ADDR_EQUAL(&first, &second);
	return len == without_final_dot(b) && !strncasecmp(a, b, len);
}

const char *vyoma_decimal(char space[VYOMA_DECIMAL_SIZE], uint64_t number)
{
	char *at = space + VYOMA_DECIMAL_SIZE - 1;

	*at = '\0';
	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	return at;
}

const char *vyoma_size_text(char out[VYOMA_SIZE_TEXT], uint64_t bytes)
{
	const char *unit = "BKMGTPE";
	double value = (double)bytes;

	for (; value >= 1024; unit++)
		value /= 1024;
	snprintf(out, VYOMA_SIZE_TEXT, "%.*f%c", value < 10 && value != (int)value, value, *unit);
	return out;
}

/* Controls of the direction of text, with which a line can be made to read as another. */
static bool reorders(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static bool is_safe(wchar_t c)
{
	return (c >= ' ' && c <= '~') || c == '\t' || (iswprint(c) && !reorders(c));
}

/* Makes this thread read text as UTF-8, and returns the locale to go back to. */
static locale_t use_utf8(void)
{
	static _Thread_local locale_t utf8;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(utf8);
}

/* Compares 16 bytes at once, on any CPU for which the compiler knows how. */
static bool is_ascii_block(const char *text)
{
	unsigned char bytes __attribute__((vector_size(16)));
	signed char other __attribute__((vector_size(16)));
	uint64_t halves[2];

	memcpy(&bytes, text, sizeof(bytes));
	other = bytes != '\t';
	bytes -= ' ';
	other &= bytes > '~' - ' ';
	memcpy(halves, &other, sizeof(halves));
	return !(halves[0] | halves[1]);
}

/* Returns how much of the start of @text is printable ASCII and tabs. */
static size_t ascii_run(const char *text, size_t len)
{
	size_t run = 0;

	while (run + 16 <= len && is_ascii_block(text + run))
		run += 16;
	/* The last block overlaps the one before. */
	if (run && run + 16 > len && is_ascii_block(text + len - 16))
		return len;
	while (run < len && ((text[run] >= ' ' && text[run] <= '~') || text[run] == '\t'))
		run++;
	return run;
}

/* It decodes many characters in a call, since one at a time takes several times as long. */
static bool is_safe_utf8(const char *text, const char *end)
{
	mbstate_t state = {};
	wchar_t wide[256];

	while (text < end) {
		size_t left = end - text, room = ARRAY_SIZE(wide);
		size_t count = mbsnrtowcs(wide, &text, left < room ? left : room, room, &state);

		/* It stops at a NUL, and then sets the pointer to NULL. */
		if (count == (size_t)-1 || !text)
			return false;
		for (size_t i = 0; i < count; i++)
			if (!is_safe(wide[i]))
				return false;
	}
	return mbsinit(&state);
}

bool vyoma_is_printable(const char *text, size_t len)
{
	size_t ascii = ascii_run(text, len);
	locale_t before;
	bool safe;

	if (ascii == len)
		return true;
	before = use_utf8();
	safe = is_safe_utf8(text + ascii, text + len);
	uselocale(before);
	return safe;
}

/* Returns the length of the run of ASCII, or the one other character, that is safe to show. */
static size_t printable(const char *text, size_t len)
{
	size_t size = ascii_run(text, len);
	wchar_t c;

	if (size)
		return size;
	size = mbrtowc(&c, text, len, &(mbstate_t){});
	return size && size <= len && is_safe(c) ? size : 0;
}

/* Returns @text with all but tabs and printable UTF-8 as \xNN, to be freed. */
char *vyoma_escape(const char *text, size_t len)
{
	char *shown = vyoma_need(malloc(4 * len + 1)), *out = shown;
	locale_t before = use_utf8();

	while (len) {
		size_t size = printable(text, len);

		if (size) {
			out = mempcpy(out, text, size);
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*text);
			size = 1;
		}
		text += size;
		len -= size;
	}
	*out = '\0';
	uselocale(before);
	return shown;
}

/* FNV-1a. It tells a change or an accident, and is no defence against a forger. */
uint32_t vyoma_fingerprint(const char *text)
{
	uint32_t hash = 2166136261;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619;
	return hash;
}
