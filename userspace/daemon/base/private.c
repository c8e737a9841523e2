// SPDX-License-Identifier: MIT
/*
 * Tells the runners which of the host's files a native app must not see. Each line is one of:
 *
 *   config PATH        the config folder, which comes first
 *   folder PATH
 *   file PATH
 *   manifest TAG PATH  which only the app whose spec has this tag, in hex, may see
 */

#include <sys/stat.h>

#include "daemon/base/private.h"
#include "daemon/base/settings.h"
#include "lib/base/files.h"

/* These may be links to somewhere else. */
static void list_config_part(FILE *out, const char *kind, const char *name)
{
	__cleanup(freep) char *given = vyoma_format("%s/%s", vyomad.config, name);
	__cleanup(freep) char *path = realpath(given, NULL);

	if (path && strcmp(path, given) != 0)
		fprintf(out, "%s %s\n", kind, path);
}

static void list_manifest(FILE *out, const char *given, uint32_t tag)
{
	__cleanup(freep) char *inside = vyoma_format("%s/vyoma.toml", given);
	__cleanup(freep) char *path = realpath(inside, NULL) ?: realpath(given, NULL);

	if (path)
		fprintf(out, "manifest %x %s\n", tag, path);
}

static void list_secrets(FILE *out, const struct vyoma_strings *secrets)
{
	for (size_t i = 0; i < secrets->count; i++) {
		__cleanup(freep) char *path = realpath(secrets->items[i], NULL);
		struct stat st;

		if (path && !stat(path, &st) && S_ISREG(st.st_mode))
			fprintf(out, "file %s\n", path);
	}
}

static void list_manifests(FILE *out, const struct vyoma_boot *boot)
{
	for (size_t i = 0; i < boot->row_count; i++) {
		const struct vyoma_row *row = boot->rows[i];

		if (row->manifest)
			list_manifest(out, row->manifest, vyoma_spec_tag(&row->spec));
	}
	/* These rows were left out, so no app owns their manifests. */
	for (size_t i = 0; i < boot->manifests.count; i++)
		list_manifest(out, boot->manifests.items[i], 0);
}

void private_publish(const struct vyoma_boot *boot)
{
	__cleanup(freep) char *text = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	fprintf(out, "config %s\nfolder %s\nfolder %s\nfolder %s\n", vyomad.config, vyomad.state,
		vyomad.logs, vyomad.cgroup);
	list_config_part(out, "file", "boot.toml");
	list_config_part(out, "folder", "boot.d");
	list_config_part(out, "folder", "keys");
	list_config_part(out, "folder", "grants");
	list_manifests(out, boot);
	list_secrets(out, &boot->secrets);
	fclose(out);
	if (vyoma_file_replace(VYOMA_RUN_DIR, VYOMA_PRIVATE_LIST, text))
		warnx("%s", vyoma_error());
}
