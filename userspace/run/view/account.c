// SPDX-License-Identifier: MIT

#include "lib/base/files.h"
#include "run/view/account.h"

#define FILE_MAX (64 << 20)

/* Ours comes first, since the host can have a user of the same name: "redis", say. */
static char *put_first(char *line, const char *path)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob host = {};
	char *text = vyoma_file_read(&host, path, FILE_MAX) ? NULL :
							      vyoma_format("%s%s", line, host.data);

	free(line);
	return text;
}

char *account_passwd(const struct vyoma_spec *spec, const char *path)
{
	return put_first(vyoma_format("%s:x:%u:%u::%s:/bin/sh\n", spec->name.text, spec->uid,
				      spec->uid, account_home(spec)),
			 path);
}

char *account_group(const struct vyoma_spec *spec, const char *path)
{
	return put_first(vyoma_format("%s:x:%u:\n", spec->name.text, spec->uid), path);
}
