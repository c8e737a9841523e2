// SPDX-License-Identifier: MIT
/* What the kernel and the runners have to say. Commands among it are only queued. */

#include "daemon/base/settings.h"
#include "daemon/control/commands.h"
#include "daemon/control/news.h"
#include "daemon/site/drivers.h"
#include "daemon/unit/follow.h"
#include "daemon/unit/list.h"

static void take_notice(const struct vyoma_frame *frame, struct vyoma_bytes *in)
{
	struct vyoma_death death;
	struct vyoma_name name;
	struct unit *unit = vyoma_get_notice(in, &name, &death) ? unit_find(name.text) : NULL;

	if (unit && frame->flags & VYOMA_APP_MANAGED)
		unit_take_notice(unit, frame, &death);
}

static void read_queue(void)
{
	struct {
		struct vyoma_frame frame;
		__u8 bytes[VYOMA_CMD_MAX + 1];
	} item;
	ssize_t len;

	while ((len = read(vyomad.supervisor, &item, sizeof(item))) > 0) {
		struct vyoma_bytes in = { .data = item.bytes, .size = len - sizeof(item.frame) };
		struct unit *unit;

		item.bytes[in.size] = '\0';
		if (item.frame.type == VYOMA_FRAME_COMMAND) {
			commands_add(item.frame.id, in.data, in.size);
		} else if (item.frame.type == VYOMA_FRAME_NOTICE) {
			take_notice(&item.frame, &in);
		} else if (item.frame.type == VYOMA_FRAME_USB) {
			drivers_look_again();
		} else {
			unit = unit_find((char *)item.bytes);
			if (unit)
				unit_changed(unit);
		}
	}
}

void news_read(bool of_runners)
{
	struct runner *runner;

	/* When a runner says that an instance has ended, the notice of that is in the queue. */
	do {
		runner = of_runners ? runners_read() : NULL;
		read_queue();
		if (runner)
			unit_hear_runner(runner->unit);
	} while (runner);
}
