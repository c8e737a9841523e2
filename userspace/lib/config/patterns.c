// SPDX-License-Identifier: MIT

#include "lib/base/text.h"
#include "lib/config/patterns.h"

int vyoma_patterns_add(struct vyoma_strings *list, const char *text)
{
	struct vyoma_pattern pattern;
	int err = vyoma_parse_pattern(&pattern, text);

	if (err)
		return err;
	if (vyoma_strings_has(list, pattern.text))
		return 0;
	if (list->count == VYOMA_PATTERNS_MAX)
		return vyoma_fail(E2BIG, "a list can have %d patterns: join some with '+' or '#'",
				  VYOMA_PATTERNS_MAX);
	vyoma_strings_add(list, pattern.text);
	return 0;
}

static int add_pattern(void *list, const char *text)
{
	return vyoma_patterns_add(list, text);
}

VYOMA_READER(vyoma_read_patterns)
{
	return vyoma_each_string(config, value, add_pattern, field);
}

static const char *next_level(const char *pattern)
{
	size_t len = vyoma_level_len(pattern);

	return pattern + len + !!pattern[len];
}

bool vyoma_pattern_intersect(struct vyoma_pattern *both, const char *a, const char *b)
{
	/* It takes each level from one of the two, so it can be as long as both together. */
	char text[2 * sizeof(both->text)], *end = text;
	size_t len;

	for (; *a && *b && *a != '#' && *b != '#'; a = next_level(a), b = next_level(b)) {
		const char *level = *a == '+' ? b : a;

		len = vyoma_level_len(level);
		if (*b != '+' && (len != vyoma_level_len(b) || memcmp(level, b, len) != 0))
			return false;
		end = mempcpy(end, level, len);
		*end++ = '/';
	}
	/* A '#' takes all the rest of the other pattern, even if that is nothing. */
	if (*a == '#' || *b == '#')
		end = stpcpy(end, *a == '#' ? b : a);
	else if (*a || *b)
		return false;
	len = end - text;
	if (len && text[len - 1] == '/')
		len--;
	/* With no room for one more level, a last '#' can only stand for none. */
	if (len > VYOMA_TOPIC_MAX && text[len - 1] == '#')
		len -= strlen("/#");
	return !vyoma_pattern_parse(both, text, len);
}

static bool may_publish_in(const struct vyoma_spec *spec, const char *pattern)
{
	struct vyoma_pattern both;

	for (size_t i = 0; i < spec->publish.count; i++)
		if (vyoma_pattern_intersect(&both, pattern, spec->publish.items[i]))
			return true;
	return spec->any_topic;
}

int vyoma_patterns_check(const struct vyoma_spec *spec, const char **key)
{
	*key = spec->publish.count ? "publish" : "subscribe";
	if ((spec->publish.count || spec->subscribe.count) && !(spec->flags & VYOMA_APP_STDIO))
		return vyoma_fail(EINVAL, "%s needs stdio: set stdio = true under [capabilities]",
				  *key);
	*key = "retain";
	for (size_t i = 0; i < spec->retain.count; i++)
		if (!may_publish_in(spec, spec->retain.items[i]))
			return vyoma_fail(
				EINVAL,
				"retain has '%s', where the app may not publish: add it to publish too",
				spec->retain.items[i]);
	return 0;
}
