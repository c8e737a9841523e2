// SPDX-License-Identifier: MIT
/* A point in time, as people give it to journalctl and docker. All times here are microseconds. */

#include <ctype.h>
#include <strings.h>

#include "ctl/view/when.h"
#include "lib/base/text.h"

#define SECOND INT64_C(1000000)
#define LATEST (253402300800 * SECOND - 1) /* the end of the year 9999 */
#define DIGITS "0123456789"

/* Each take function moves *@text past what it has read, and any spaces after that. */
static bool take(const char **text, size_t len)
{
	*text += len + strspn(*text + len, " \t\r\n");
	return true;
}

static bool take_word(const char **text, const char *word)
{
	size_t len = strlen(word);

	return !strncasecmp(*text, word, len) && !isalpha((unsigned char)(*text)[len]) &&
	       take(text, len);
}

/* Reads any ".5" or ",5". Digits past the sixth are left out. */
static int64_t take_fraction(const char **text)
{
	size_t len = **text == '.' || **text == ',' ? strspn(*text + 1, DIGITS) : 0;
	int64_t fraction = 0;

	for (size_t i = 1; i <= 6; i++)
		fraction = 10 * fraction + (i <= len ? (*text)[i] - '0' : 0);
	take(text, len + !!len);
	return fraction;
}

/* In millionths. */
static bool take_number(const char **text, int64_t *number)
{
	size_t len = strspn(*text, DIGITS);

	if (!len || len > 12)
		return false;
	*number = strtoll(*text, NULL, 10) * SECOND;
	*text += len;
	*number += take_fraction(text);
	return true;
}

/* Returns its length in seconds, or 0. A month and a year are those of the average calendar. */
static int64_t take_unit(const char **text)
{
	static const struct {
		int64_t secs;
		const char *words[5];
	} units[] = {
		{ 1, { "s", "sec", "secs", "second", "seconds" } },
		{ 60, { "m", "min", "mins", "minute", "minutes" } },
		{ 3600, { "h", "hr", "hrs", "hour", "hours" } },
		{ 86400, { "d", "day", "days" } },
		{ 604800, { "w", "week", "weeks" } },
		{ 2629800, { "month", "months" } },
		{ 31557600, { "y", "year", "years" } },
	};

	/* As in journalctl, this is the one unit in which case matters. */
	if (**text == 'M' && take_word(text, "M"))
		return 2629800;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (size_t j = 0; j < ARRAY_SIZE(units[i].words) && units[i].words[j]; j++)
			if (take_word(text, units[i].words[j]))
				return units[i].secs;
	return 0;
}

/* "10m", "-1h30m", "1.5 days ago". */
static bool parse_relative(int64_t *time, const char *text, int64_t now)
{
	take(&text, *text == '-');
	*time = now;
	do {
		int64_t number = SECOND, unit;

		if (!take_word(&text, "a") && !take_word(&text, "an") &&
		    !take_number(&text, &number))
			return false;
		unit = take_unit(&text);
		if (!unit)
			return false;
		*time = number > *time / unit ? 0 : *time - number * unit;
	} while (*text && !take_word(&text, "ago"));
	return !*text;
}

/* A short number with no '@' is far more likely a span that lacks its unit. */
static bool parse_unix(int64_t *time, const char *text)
{
	bool marked = *text == '@';

	text += marked;
	return (marked || strspn(text, DIGITS) >= 9) && take_number(&text, time) && !*text;
}

/* Leaves @fields as they are, unless the whole @format fits. */
static bool take_fields(const char **text, const char *format, struct tm *fields)
{
	struct tm read = *fields;
	const char *rest = strptime(*text, format, &read);

	if (!rest)
		return false;
	*fields = read;
	return take(text, rest - *text);
}

/* strptime() takes February 30, which mktime() would turn into a day in March. */
static bool is_in_calendar(struct tm date)
{
	struct tm day = { .tm_year = date.tm_year, .tm_mon = date.tm_mon, .tm_mday = date.tm_mday };

	timegm(&day);
	return day.tm_mday == date.tm_mday;
}

/* Takes a zone off the end of @text. Returns whether there is one. */
static bool cut_zone(char *text, long *offset)
{
	char *colon = strchr(text, ':'), *zone = colon ? strpbrk(colon, "+-") : NULL;
	size_t len = strlen(text);
	struct tm fields = {};
	const char *rest;

	if (!zone && len > 1 && tolower((unsigned char)text[len - 1]) == 'z')
		zone = text + len - 1;
	if (len > 3 && !strcasecmp(text + len - 3, "UTC"))
		zone = text + len - 3;
	rest = zone;
	if (!zone || !(take_word(&rest, "z") || take_word(&rest, "UTC") ||
		       take_fields(&rest, "%z", &fields)))
		return false;
	if (*rest)
		return false;
	*zone = '\0';
	*offset = fields.tm_gmtoff;
	return true;
}

/* A day, a time of day, or both; in local time, unless a zone follows. */
static bool parse_absolute(int64_t *time, char *whole, time_t now)
{
	const char *text = whole;
	int64_t fraction = 0;
	long offset = 0;
	bool zoned = cut_zone(whole, &offset);
	struct tm at;

	now += offset;
	(zoned ? gmtime_r : localtime_r)(&now, &at);
	at.tm_hour = at.tm_min = at.tm_sec = 0;
	at.tm_isdst = -1;
	if (strspn(text, DIGITS) == 4 && take_fields(&text, "%Y-%m-%d", &at)) {
		if (!is_in_calendar(at))
			return false;
		text += tolower((unsigned char)*text) == 't' && text[1];
	} else if (take_word(&text, "yesterday")) {
		at.tm_mday--;
	} else {
		take_word(&text, "today");
	}
	if (take_fields(&text, "%H:%M:%S", &at))
		fraction = take_fraction(&text);
	else
		take_fields(&text, "%H:%M", &at);
	*time = (zoned ? timegm(&at) - offset : mktime(&at)) * SECOND + fraction;
	return text != whole && !*text;
}

int when_parse(char out[VYOMA_LOG_TIME_LEN + 1], const char *text, const struct timespec *now)
{
	__cleanup(freep) char *shown = vyoma_escape(text, strnlen(text, 200)), *copy = NULL;
	int64_t time = now->tv_sec * SECOND + now->tv_nsec / 1000;
	struct tm utc;
	size_t len;

	take(&text, 0);
	for (len = strlen(text); len && isspace((unsigned char)text[len - 1]);)
		len--;
	copy = vyoma_need(strndup(text, len));
	if (strcasecmp(copy, "now") != 0 && !parse_relative(&time, copy, time) &&
	    !parse_unix(&time, copy) && !parse_absolute(&time, copy, now->tv_sec))
		return vyoma_fail(
			EINVAL,
			"'%s' is not a time: write it like 10m, '1 hour ago', today, 14:30 or '2026-01-31 14:30'",
			shown);
	time = time < 0 ? 0 : time > LATEST ? LATEST : time;
	gmtime_r(&(time_t){ time / SECOND }, &utc);
	out += strftime(out, VYOMA_LOG_TIME_LEN, "%Y-%m-%dT%H:%M:%S", &utc);
	sprintf(out, ".%06uZ", (unsigned int)((uint64_t)time % SECOND));
	return 0;
}
