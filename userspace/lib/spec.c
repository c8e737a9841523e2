// SPDX-License-Identifier: MIT

#include <errno.h>

#include "spec.h"
#include "text.h"

int vyoma_spec_add_peer(struct vyoma_spec *spec, const char *text)
{
	struct vyoma_name name;
	int err = vyoma_parse_name(&name, text);

	if (err)
		return err;
	if (spec->peers.count == VYOMA_PEERS_MAX)
		return vyoma_fail(E2BIG, "an app can list at most %d peers", VYOMA_PEERS_MAX);
	spec->flags |= VYOMA_APP_PEERS;
	vyoma_strings_add(&spec->peers, name.text);
	return 0;
}

/* Takes KEY=VALUE. A later value replaces an earlier one. */
int vyoma_spec_add_env(struct vyoma_spec *spec, const char *text)
{
	size_t key = strcspn(text, "=");

	if (!key || !text[key])
		return vyoma_fail(EINVAL, "'%s' is not a variable: write KEY=VALUE", text);
	for (size_t i = 0; i < spec->env.count; i++) {
		if (!strncmp(spec->env.items[i], text, key + 1)) {
			free(spec->env.items[i]);
			spec->env.items[i] = vyoma_need(strdup(text));
			return 0;
		}
	}
	vyoma_strings_add(&spec->env, text);
	return 0;
}

/* Takes HOST or HOST::GUEST. */
int vyoma_spec_add_dir(struct vyoma_spec *spec, const char *text)
{
	const char *colons = strstr(text, "::");
	size_t host_len = colons ? (size_t)(colons - text) : strlen(text);

	if (!host_len || (colons && !colons[2]))
		return vyoma_fail(EINVAL, "'%s' is not a folder: write HOST or HOST::GUEST", text);
	spec->dirs = vyoma_need(reallocarray(spec->dirs, spec->dir_count + 1, sizeof(*spec->dirs)));
	spec->dirs[spec->dir_count++] = (struct vyoma_dir){
		.host = vyoma_need(strndup(text, host_len)),
		.guest = vyoma_need(strdup(colons ? colons + 2 : text)),
	};
	return 0;
}

void vyoma_spec_clear(struct vyoma_spec *spec)
{
	for (size_t i = 0; i < spec->dir_count; i++) {
		free(spec->dirs[i].host);
		free(spec->dirs[i].guest);
	}
	free(spec->dirs);
	free(spec->program);
	vyoma_strings_clear(&spec->args);
	vyoma_strings_clear(&spec->env);
	vyoma_strings_clear(&spec->peers);
	*spec = (struct vyoma_spec){ .core = VYOMA_ANY_CORE };
}
