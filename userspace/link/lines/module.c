// SPDX-License-Identifier: MIT
/* Lines and calls go in by an ioctl, which never waits. An answer is printed, as by any app. */

#include <linux/vyoma_link.h>
#include <linux/vyoma_text.h>
#include <sys/ioctl.h>

#include "lib/base/text.h"
#include "link/base/counters.h"
#include "link/base/output.h"
#include "link/lines/module.h"

bool make_address(char out[VYOMA_NAME_SIZE], const struct vyoma_name *name, const char *box)
{
	if (name->len + 1 + strlen(box) > VYOMA_NAME_MAX)
		return false;
	stpcpy(stpcpy(stpcpy(out, name->text), "@"), box);
	return true;
}

bool module_prepare(struct vyoma_inbound *inbound, const struct vyoma_boxmsg_line *line,
		    const char *box)
{
	*inbound = (struct vyoma_inbound){ .step = line->step };
	memcpy(inbound->to, line->to.text, line->to.len);
	return make_address(inbound->from, &line->from, box);
}

static int call_module(struct vyoma_inbound *inbound, const char *text, size_t len)
{
	inbound->text = (uintptr_t)text;
	inbound->len = len;
	inbound->dropped = 0;
	return ioctl(STDOUT_FILENO, VYOMA_IOC_INBOUND, inbound) < 0 ? -errno : 0;
}

/* Whatever else is wrong is no fault of the line's, so it stays in its sender's spool. */
bool module_hand_in(struct vyoma_inbound *inbound, const char *text, size_t len)
{
	static int noted;
	int err = call_module(inbound, text, len);

	if (err == -EINVAL) {
		inbound->dropped = VYOMA_DROP_DENIED;
		return true;
	}
	if (err && err != -EAGAIN && err != noted) {
		noted = err;
		note("the module takes no line from another box: %s", strerror(-err));
	}
	return !err;
}

void module_fail(const struct vyoma_name *caller, uint64_t id, const char *reason, size_t len)
{
	struct vyoma_inbound inbound = { .from = VYOMA_LINK_NAME "@" VYOMA_LINK_NAME,
					 .id = id,
					 .step = VYOMA_LINK_FAILURE };

	memcpy(inbound.to, caller->text, caller->len);
	if (call_module(&inbound, reason, len) == -EINVAL)
		count_drop("malformed", 1);
}

void module_answer(const struct vyoma_name *caller, uint64_t id, const char *text, size_t len)
{
	const char *reason = vyoma_drop_word(VYOMA_DROP_STRAY_CR);
	char head[VYOMA_NAME_SIZE + VYOMA_DECIMAL_SIZE + 2], digits[VYOMA_DECIMAL_SIZE];

	if (vyoma_find_break(text, len) < len) {
		count_drop(reason, 1);
		module_fail(caller, id, reason, strlen(reason));
		return;
	}
	head[0] = '@';
	stpcpy(stpcpy(stpcpy(stpcpy(head + 1, caller->text), "#"), vyoma_decimal(digits, id)),
	       ": ");
	output_line(head, text, len);
}
