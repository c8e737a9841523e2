// SPDX-License-Identifier: MIT
/* Logs that have filled a small disk never reach their log_size, and so would never make room. */

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "daemon/base/blocking.h"
#include "daemon/base/log_trim.h"
#include "daemon/base/settings.h"
#include "lib/base/files.h"
#include "lib/base/log.h"

/* With less than this free, the next batch of lines may not fit. */
#define FULL_BYTES (512 << 10)

struct survey {
	uint64_t total; /* bytes of all the logs */
	char *victim; /* an older half if there is one, and of those the largest */
	bool victim_is_old;
	off_t victim_size;
};

static int look_at(const FTSENT *entry, const char *path, void *data)
{
	const char *suffix = strchrnul(path, '.');
	bool old = !strcmp(suffix, VYOMA_LOG_SUFFIX VYOMA_LOG_OLD);
	struct survey *survey = data;
	off_t size = entry->fts_statp->st_blocks * 512;

	if (entry->fts_info != FTS_F || (!old && strcmp(suffix, VYOMA_LOG_SUFFIX) != 0))
		return VYOMA_WALK_SKIP;
	survey->total += size;
	if (old == survey->victim_is_old ? size > survey->victim_size : old) {
		free(survey->victim);
		survey->victim = vyoma_format("%s/%s", vyomad.logs, path);
		survey->victim_is_old = old;
		survey->victim_size = size;
	}
	return 0;
}

/* Removes one file, if the disk is full and the logs take over a quarter of it. */
void log_trim(void)
{
	struct survey survey = {};
	struct statvfs disk;

	if (statvfs(vyomad.logs, &disk) || disk.f_bavail * disk.f_frsize > FULL_BYTES)
		return;
	vyoma_walk(vyomad.logs, look_at, &survey);
	/* Its writer may have it open, and then only emptying it frees the blocks. */
	if (survey.total > disk.f_blocks * disk.f_frsize / 4 &&
	    BLOCKING(!truncate(survey.victim, 0) && !unlink(survey.victim))) {
		if (survey.victim_is_old)
			*strrchr(survey.victim, '.') = '\0';
		vyoma_log_once(survey.victim, vyomad.log_size,
			       "gap: older lines were removed, as the disk was full");
	}
	free(survey.victim);
}
