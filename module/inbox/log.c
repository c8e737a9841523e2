// SPDX-License-Identifier: GPL-2.0
/*
 * Notes for a runner that keeps a log. They share its inbox with the plain
 * output, so that a change of level takes effect at the right line.
 */

#include <linux/slab.h>

#include "inbox/audience.h"
#include "inbox/inbox.h"
#include "inbox/log.h"
#include "record/drop.h"

void vyoma_log_level(struct vyoma_app *app, enum vyoma_level level)
{
	const char note[] = { VYOMA_NOTE_LEVEL, '0' + level };

	if (!app->runner || !(app->flags & VYOMA_APP_MANAGED))
		return;
	WRITE_ONCE(app->debug, level == VYOMA_LEVEL_DEBUG);
	/* Lines that come by following a log make no notes. */
	vyoma_inbox_sync(app);
	vyoma_inbox_tell(app->runner, note, sizeof(note), GFP_KERNEL_ACCOUNT);
}

void vyoma_log_note(struct vyoma_app *app, char mark, const struct vyoma_name *other,
		    const char *text, size_t len)
{
	char *note = kvmalloc(1 + VYOMA_HEAD_MAX + len, GFP_KERNEL_ACCOUNT), *end;

	if (!note) {
		vyoma_drop(NULL, app->runner, VYOMA_DROP_NO_MEMORY, 1);
		return;
	}
	note[0] = mark;
	end = vyoma_head_put(note + 1, other);
	memcpy(end, text, len);
	vyoma_inbox_tell(app->runner, note, end + len - note, GFP_KERNEL_ACCOUNT);
	kvfree(note);
}
