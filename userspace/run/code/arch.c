// SPDX-License-Identifier: MIT

#include <errno.h>
#include <strings.h>

#include "lib/base/util.h"
#include "run/code/arch.h"

static const char *arch_of(const char *text)
{
	static const char *const names[][2] = {
		{ "arm64", "aarch64" }, { "aarch64", "aarch64" }, { "amd64", "x86_64" },
		{ "x86_64", "x86_64" }, { OWN_ARCH, OWN_ARCH },
	};
	size_t len = strcspn(text, "-");

	if (text[len] && !strcasestr(text, "-linux"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strlen(names[i][0]) == len && !strncasecmp(names[i][0], text, len))
			return names[i][1];
	return NULL;
}

int arch_parse(const char **arch, const char *text)
{
	*arch = arch_of(text);
	/* The compiler's Cargo.toml adds arm64 to the machine's own. */
	if (*arch && (!strcmp(*arch, OWN_ARCH) || !strcmp(*arch, "aarch64")))
		return 0;
	return vyoma_fail(EINVAL, "cannot compile for '%s' here: give %s", text,
			  strcmp(OWN_ARCH, "aarch64") ? "arm64 or " OWN_ARCH : "arm64");
}
