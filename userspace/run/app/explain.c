// SPDX-License-Identifier: MIT
/* Says on a WASI app's stderr what it was refused, and which grant would allow that. */

#include "lib/config/access.h"
#include "lib/store/store.h"
#include "run/app/explain.h"
#include "run/base/run.h"
#include "run/sandbox/refusal.h"

static const char *const actions[] = {
	[WASM_REFUSED_TCP] = "make a TCP socket",
	[WASM_REFUSED_UDP] = "make a UDP socket",
	[WASM_REFUSED_LOOKUP] = "look up ",
	[WASM_REFUSED_CONNECT] = "connect to ",
	[WASM_REFUSED_HTTP] = "send an HTTP request to ",
	[WASM_REFUSED_PORT] = "listen on port ",
	[WASM_REFUSED_ANY_PORT] = "listen on a port that the kernel picks",
	[WASM_REFUSED_LOOPBACK] = "listen on a port that the kernel picks at ",
	[WASM_REFUSED_WRITE] = "write to ",
};

/* Where a grant has to be written. */
static const char *place(const struct vyoma_spec *spec)
{
	if (spec->packaged)
		return "its manifest and its grant file";
	return spec->folder ? "the manifest" : "a manifest";
}

/* The app has chosen @host, and no real one's name is longer than this. */
static char *grant_to_reach(const struct vyoma_spec *spec, const char *host)
{
	if (!spec->folder)
		return vyoma_format("--net to the command");
	if (!spec->network)
		return vyoma_format("network = true to %s", place(spec));
	return vyoma_format("\"%.255s\" to hosts in %s", host, place(spec));
}

/* Vyoma itself gives an app some folders, and no grant makes those writable. */
static bool is_fixed_folder(const struct vyoma_spec *spec, const char *guest)
{
	return (spec->packaged && !strcmp(guest, VYOMA_PACKAGE_MOUNT)) ||
	       (spec->data && !strcmp(guest, "/data")) ||
	       (spec->secrets.count && !strcmp(guest, VYOMA_SECRETS_MOUNT));
}

/* Returns what continues "add", or NULL if nothing would help. */
static char *grant_for(const struct vyoma_spec *spec, enum wasm_refusal refusal,
		       const char *subject)
{
	switch (refusal) {
	case WASM_REFUSED_TCP:
		return vyoma_format("network = true or network_port to %s", place(spec));
	case WASM_REFUSED_PORT:
		return vyoma_format("%s to network_port in %s", subject, place(spec));
	case WASM_REFUSED_ANY_PORT:
		return vyoma_format("a port to network_port in %s, and bind that", place(spec));
	case WASM_REFUSED_WRITE:
		if (is_fixed_folder(spec, subject))
			return NULL;
		return vyoma_format("the folder to the dirs of its row without read_only");
	default:
		return grant_to_reach(spec, subject);
	}
}

/* In one write, since the app's own thread may be writing there too. */
static void tell(const char *sentence)
{
	__cleanup(freep) char *line = vyoma_format("vyoma-run: %s\n", sentence);

	vyoma_write_all(STDERR_FILENO, line, strlen(line));
}

void explain_refusal(const struct vyoma_spec *spec, enum wasm_refusal refusal, const char *subject)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static bool told[ARRAY_SIZE(actions)];

	pthread_mutex_lock(&lock);
	if (!told[refusal]) {
		__cleanup(freep) char *grant = grant_for(spec, refusal, subject);

		told[refusal] = true;
		refusals_begin(tell);
		refusal_note(grant, "%s%s", actions[refusal], subject);
	}
	pthread_mutex_unlock(&lock);
}
