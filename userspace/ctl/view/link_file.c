// SPDX-License-Identifier: MIT
/* Reads the link's status file. The link faces the network, so root trusts nothing in its folder. */

#include <fcntl.h>

#include "ctl/view/link_file.h"
#include "lib/base/text.h"
#include "lib/config/link_settings.h"

#define FILE_MAX (16 << 10)
#define DETAIL_MAX 1024

/* So that neither a sum of counts nor a difference of times can overflow. */
#define NUMBER_MAX (INT64_C(1) << 52)

/* Returns NULL if there is no file yet, and JSON's null for one that is of no use. */
static json_t *load(const char *folder)
{
	__cleanup(freep) char *path = vyoma_format("%s/" VYOMA_LINK_STATUS_FILE, folder);
	__cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	json_auto_t *file = NULL;
	char text[FILE_MAX];
	ssize_t len;

	if (fd < 0)
		return errno == ENOENT ? NULL : json_null();
	len = read(fd, text, sizeof(text));
	file = len > 0 ? json_loadb(text, len, 0, NULL) : NULL;
	return json_integer_value(json_object_get(file, "version")) == 1 ? json_incref(file) :
									   json_null();
}

static bool is_number(const json_t *value, int64_t min)
{
	return json_is_integer(value) && json_integer_value(value) >= min &&
	       json_integer_value(value) <= NUMBER_MAX;
}

static json_t *count_of(const json_t *file, const char *key)
{
	json_t *value = json_object_get(file, key);

	return is_number(value, 0) ? json_incref(value) : json_null();
}

/* A time is negative if it lies before this boot. */
static json_t *secs_since_key(const json_t *file, const char *key, int64_t now_ms)
{
	const json_t *then = json_object_get(file, key);
	int64_t secs;

	if (!is_number(then, -NUMBER_MAX))
		return json_null();
	secs = (now_ms - json_integer_value(then)) / 1000;
	return json_integer(secs < 0 ? 0 : secs < UINT32_MAX ? secs : UINT32_MAX);
}

static bool is_word(const char *text)
{
	struct vyoma_name word;

	return text && vyoma_name_parse(&word, text, strlen(text));
}

static json_t *counts_of(const json_t *file, const char *key)
{
	json_t *counts = json_object(), *count;
	const char *name;

	json_object_foreach(json_object_get(file, key), name, count)
		if (is_word(name) && is_number(count, 0))
			json_object_set(counts, name, count);
	return counts;
}

static json_t *detail_of(const json_t *file)
{
	const char *text = json_string_value(json_object_get(file, "detail")) ?: "";
	__cleanup(freep) char *shown = vyoma_escape(text, strnlen(text, DETAIL_MAX));

	for (char *tab = shown; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return *shown ? json_string(shown) : json_null();
}

static json_t *connection_of(const json_t *file, int64_t now_ms)
{
	const char *cause = json_string_value(json_object_get(file, "cause"));

	return json_pack("{s:b,s:s?,s:o,s:o}", "up", json_is_true(json_object_get(file, "up")),
			 "cause", is_word(cause) ? cause : NULL, "detail", detail_of(file),
			 "for_secs", secs_since_key(file, "since_ms", now_ms));
}

static json_t *down(const char *cause, const char *detail)
{
	return json_pack("{s:b,s:s,s:s?,s:n}", "up", false, "cause", cause, "detail", detail,
			 "for_secs");
}

json_t *link_file_read(const char *folder, int64_t started_ms, int64_t now_ms)
{
	json_auto_t *file = load(folder);
	json_t *link;

	if (started_ms == VYOMA_NEVER)
		link = down("not-running", NULL);
	else if (json_is_null(file))
		link = down(
			"unknown",
			"its status cannot be read: install vyoma and vyoma-link of one release");
	else if (json_integer_value(json_object_get(file, "since_ms")) < started_ms)
		link = down("starting", NULL); /* any file is still the last instance's */
	else
		link = connection_of(file, now_ms);
	json_object_update_new(
		link, json_pack("{s:o,s:o,s:o,s:o,s:o}", "waiting", count_of(file, "waiting"),
				"waiting_bytes", count_of(file, "waiting_bytes"), "oldest_secs",
				secs_since_key(file, "oldest_ms", now_ms), "counts",
				counts_of(file, "counts"), "dropped", counts_of(file, "dropped")));
	return link;
}
