// SPDX-License-Identifier: MIT

#include <ctype.h>

#include "lib/base/text.h"
#include "lib/config/package.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

int vyoma_package_refuse(int code, const char *text, const char *why)
{
	__cleanup(freep) char *shown = vyoma_escape(text, strnlen(text, VYOMA_PACKAGE_PATH_MAX));

	/* Cut again, so that escapes do not crowd out the reason. */
	return vyoma_fail(code, "'%.400s' %s", shown, why);
}

int vyoma_parse_package_name(struct vyoma_name *name, const char *text)
{
	int err = vyoma_parse_app_name(name, text);

	if (!err && !strchr(name->text, '/'))
		return vyoma_fail(EINVAL, "'%s' has no publisher: name a package like \"acme/%s\"",
				  name->text, name->text);
	return err;
}

int vyoma_parse_version(char version[VYOMA_VERSION_SIZE], const char *text)
{
	size_t len = strlen(text);

	if (len > VYOMA_VERSION_MAX)
		return vyoma_package_refuse(EINVAL, text,
					    "is too long for a version: use at most 64 bytes");
	if (!strspn(text, DIGITS LETTERS) || strspn(text, DIGITS LETTERS ".-+_~") != len)
		return vyoma_package_refuse(
			EINVAL, text,
			"is not a version: begin with a digit or a letter, and use only those and . - + _ ~");
	memcpy(version, text, len + 1);
	return 0;
}

int vyoma_parse_package_id(struct vyoma_package_id *id, const char *text)
{
	const char *space = strchr(text, ' ');
	__cleanup(freep) char *name = vyoma_need(strndup(text, strcspn(text, " ")));

	if (!space)
		return vyoma_package_refuse(EINVAL, text,
					    "has no version: write it like \"acme/counter 1.0.0\"");
	return vyoma_parse_package_name(&id->name, name) ?:
		       vyoma_parse_version(id->version, space + 1);
}

bool vyoma_package_id_equal(const struct vyoma_package_id *a, const struct vyoma_package_id *b)
{
	return !strcmp(a->name.text, b->name.text) && !strcmp(a->version, b->version);
}

/* A run of digits or of letters. The kinds are in order of age. */
struct part {
	enum {
		RELEASE_WORD,
		NOTHING,
		NUMBER,
		TAG_WORD
	} kind;
	const char *text;
	size_t len;
};

/* The release is what comes before '-' or '~', and the tag what comes after. */
static struct part next_part(const char **text, bool in_tag)
{
	const char *at = *text + strspn(*text, in_tag ? "._-~" : "._");
	size_t letters = strspn(at, LETTERS), digits = strspn(at, DIGITS), zeros = strspn(at, "0");

	*text = at + letters + digits;
	if (letters)
		return (struct part){ in_tag ? TAG_WORD : RELEASE_WORD, at, letters };
	/* A release goes on with zeros for ever. Numbers stay text, and so cannot overflow. */
	return (struct part){ digits || !in_tag ? NUMBER : NOTHING, at + zeros, digits - zeros };
}

static int compare_parts(const char **a, const char **b, bool in_tag)
{
	const char *was_a, *was_b;
	int order;

	do {
		struct part x, y;

		was_a = *a;
		was_b = *b;
		x = next_part(a, in_tag);
		y = next_part(b, in_tag);
		order = (int)x.kind - (int)y.kind;
		if (!order && x.kind != NUMBER)
			order = strncasecmp(x.text, y.text, x.len < y.len ? x.len : y.len);
		order = order ?: (int)x.len - (int)y.len ?: strncasecmp(x.text, y.text, x.len);
	} while (!order && (*a != was_a || *b != was_b));
	return order;
}

static const char *without_v(const char *version)
{
	return version + (tolower((unsigned char)version[0]) == 'v' && strspn(version + 1, DIGITS));
}

int vyoma_version_compare(const char *a, const char *b)
{
	int order;

	a = without_v(a);
	b = without_v(b);
	order = compare_parts(&a, &b, false);
	/* A suffix such as "-rc1" sorts before the release itself. */
	order = order ?: !strspn(a, "-~") - !strspn(b, "-~");
	return order ?: compare_parts(&a, &b, true);
}

const char *vyoma_package_path_trim(const char *path)
{
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

int vyoma_package_path_check(const char *path)
{
	__cleanup(freep) char *parts = vyoma_format("/%s/", path);
	const char *why = NULL;

	if (path[0] == '/' || strstr(parts, "/../"))
		why = "is a path that leaves the package: keep every file inside its folder";
	else if (strlen(path) > VYOMA_PACKAGE_PATH_MAX)
		why = "is too long for a path in a package: use at most 255 bytes";
	else if (strstr(parts, "//") || strstr(parts, "/."))
		why = "has a part that is empty or begins with a dot, as no path in a package may";
	for (const char *c = path; !why && *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			why = "has a control character, as no path in a package may: rename it";
	return why ? vyoma_package_refuse(EINVAL, path, why) : 0;
}
