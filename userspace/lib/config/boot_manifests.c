// SPDX-License-Identifier: MIT
/* One manifest can serve many rows. It is read once, and each row gets a copy. */

#include <libgen.h>
#include <search.h>

#include "lib/config/boot_parts.h"
#include "lib/config/manifest.h"

/* Without a bound, two files of 4 MiB could ask for 64 GiB of copies. */
#define COPIED_MAX (64 << 20)

/* About what a string in a list takes in memory, beside its text. */
#define STRING_OVERHEAD 32

struct manifest {
	char *identity;
	struct vyoma_spec spec;
	size_t size; /* of a copy's lists */
	int err;
	char *why; /* the sentence for err */
};

/* The same for each way to spell @path. A link in another folder is another manifest. */
static char *identify(const char *path)
{
	__cleanup(freep) char *file = vyoma_manifest_file(path), *copy = vyoma_need(strdup(file));
	__cleanup(freep) char *folder = realpath(dirname(copy), NULL);

	return folder ? vyoma_format("%s/%s", folder, basename(file)) : vyoma_need(strdup(file));
}

static int compare(const void *a, const void *b)
{
	const struct manifest *x = a, *y = b;

	return strcmp(x->identity, y->identity);
}

static size_t size_of(const struct vyoma_strings *list)
{
	size_t size = 0;

	for (size_t i = 0; i < list->count; i++)
		size += strlen(list->items[i]) + STRING_OVERHEAD;
	return size;
}

/* A runner gets its spec as JSON. */
static int check_text(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *text = vyoma_spec_write(spec);

	return text ? 0 : vyoma_fail(EINVAL, "a path of the app is not UTF-8: rename it");
}

static struct manifest *manifest_new(const char *identity, const char *path,
				     struct vyoma_strings *notices)
{
	struct manifest *manifest = vyoma_need(calloc(1, sizeof(*manifest)));
	struct vyoma_spec *spec = &manifest->spec;
	__cleanup(freep) char *notice = NULL;

	manifest->identity = vyoma_need(strdup(identity));
	manifest->err = vyoma_manifest_load(spec, path, &notice);
	if (!manifest->err)
		manifest->err = check_text(spec);
	if (manifest->err)
		manifest->why = vyoma_need(strdup(vyoma_error()));
	if (notice)
		vyoma_strings_add(notices, notice);
	manifest->size = size_of(&spec->args) + size_of(&spec->env) + size_of(&spec->hosts) +
			 size_of(&spec->publish) + size_of(&spec->subscribe) +
			 size_of(&spec->retain) + strlen(spec->version ?: "");
	return manifest;
}

static void manifest_free(void *data)
{
	struct manifest *manifest = data;

	free(manifest->identity);
	vyoma_spec_clear(&manifest->spec);
	free(manifest->why);
	free(manifest);
}

int vyoma_manifests_load(struct vyoma_manifests *manifests, struct vyoma_spec *spec,
			 const char *path, struct vyoma_strings *notices)
{
	__cleanup(freep) char *identity = identify(path);
	struct manifest **known =
		tfind(&(struct manifest){ .identity = identity }, &manifests->tree, compare);
	struct manifest *manifest = known ? *known : manifest_new(identity, path, notices);

	if (!known)
		vyoma_need(tsearch(manifest, &manifests->tree, compare));
	if (manifest->err)
		return vyoma_fail(-manifest->err, "%s", manifest->why);
	if (known && manifests->copied + manifest->size > COPIED_MAX)
		return vyoma_fail(
			E2BIG,
			"rows that share a manifest have over %d MiB of its args, env, hosts and patterns in all: shorten those in %s",
			COPIED_MAX >> 20, path);
	manifests->copied += known ? manifest->size : 0;
	vyoma_spec_copy(spec, &manifest->spec);
	return 0;
}

void vyoma_manifests_clear(struct vyoma_manifests *manifests)
{
	tdestroy(manifests->tree, manifest_free);
}
