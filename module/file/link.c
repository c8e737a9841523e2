// SPDX-License-Identifier: GPL-2.0
/* What the link hands in from other boxes. It faces the network, so it is trusted no more than any app. */

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vyoma_link.h>
#include <linux/vyoma_text.h>

#include "file/args.h"
#include "file/link.h"
#include "names/watchdog.h"
#include "route/call.h"
#include "route/link.h"

#define LINK_NEEDS (VYOMA_APP_STDIO | VYOMA_APP_SHOW_SENDER | VYOMA_APP_PEERS)

/* Too large for the stack. */
struct request {
	struct vyoma_inbound arg;
	struct vyoma_name from;
	struct vyoma_message message;
	char tag[VYOMA_TAG_MAX];
};

bool vyoma_link_flags_valid(const struct vyoma_name *name, u32 flags)
{
	return !(flags & VYOMA_APP_LINK) ||
	       (VYOMA_IS(name->text, name->len, VYOMA_LINK_NAME) &&
		(flags & (LINK_NEEDS | VYOMA_APP_TOOL | VYOMA_APP_HEIR)) == LINK_NEEDS);
}

static int parse(struct request *request)
{
	const struct vyoma_inbound *arg = &request->arg;
	struct vyoma_head *head = &request->message.head;

	if (vyoma_field_peer(&request->from, arg->from) || !vyoma_name_box(&request->from) ||
	    vyoma_field_name(&head->target, arg->to) || arg->dropped)
		return -EINVAL;
	if (arg->len > VYOMA_TEXT_MAX)
		return -EMSGSIZE;
	switch (arg->step) {
	case VYOMA_LINK_LINE:
	case VYOMA_LINK_REPLY:
		head->to = VYOMA_TO_NAME;
		return arg->id || arg->deadline_ms ? -EINVAL : 0;
	case VYOMA_LINK_CALL:
		head->to = VYOMA_TO_CALL;
		head->tag = request->tag;
		head->tag_len = scnprintf(request->tag, sizeof(request->tag), "%llu", arg->id);
		request->message.deadline_ms = arg->deadline_ms;
		return arg->deadline_ms ? 0 : -EINVAL;
	case VYOMA_LINK_FAILURE:
		head->to = VYOMA_TO_ANSWER;
		head->id = arg->id;
		return arg->deadline_ms ? -EINVAL : 0;
	default:
		return -EINVAL;
	}
}

/* Returns the module's own copy of the word, since a call may keep it. */
static const char *known_reason(const char *text, size_t len)
{
	unsigned int reason;

	for (reason = VYOMA_DROP_NONE + 1; reason < VYOMA_DROP_COUNT; reason++)
		if (strlen(vyoma_drop_word(reason)) == len &&
		    !memcmp(vyoma_drop_word(reason), text, len))
			return vyoma_drop_word(reason);
	return VYOMA_IS(text, len, VYOMA_FAILED_DIED) ? VYOMA_FAILED_DIED : NULL;
}

static int hand_in(struct vyoma_endpoint *ep, struct request *request)
{
	struct vyoma_message *message = &request->message;
	const char *reason;
	int ret;

	if (vyoma_endpoint_broken(ep))
		return -EPIPE;
	if (request->arg.step == VYOMA_LINK_FAILURE) {
		reason = known_reason(message->text, message->len);
		if (!reason)
			return -EINVAL;
		return vyoma_call_reject(ep->app, &message->head, reason) ? 0 : -ESRCH;
	}
	if (vyoma_find_break(message->text, message->len) < message->len) {
		if (memchr(message->text, '\n', message->len))
			return -EINVAL;
		message->flaw = VYOMA_DROP_STRAY_CR;
	} else if (vyoma_text_forged(message->text, message->len)) {
		message->flaw = VYOMA_DROP_FORGED;
	}
	ret = vyoma_link_inbound(ep, &request->from, message,
				 request->arg.step == VYOMA_LINK_REPLY);
	if (ret >= 0)
		WRITE_ONCE(ep->app->lines_out, ep->app->lines_out + 1);
	return ret;
}

static int copy_and_hand_in(struct vyoma_endpoint *ep, struct request *request)
{
	size_t len = request->arg.len;
	char *text = kvmalloc(len + 1, GFP_KERNEL_ACCOUNT);
	int ret;

	if (!text)
		return -ENOMEM;
	request->message.text = text;
	request->message.len = len;
	if (copy_from_user(text, u64_to_user_ptr(request->arg.text), len)) {
		ret = -EFAULT;
	} else if (mutex_lock_interruptible(&ep->write_lock)) {
		ret = -ERESTARTSYS;
	} else {
		ret = hand_in(ep, request);
		mutex_unlock(&ep->write_lock);
	}
	kvfree(text);
	return ret;
}

long vyoma_ioctl_inbound(struct file *file, struct vyoma_inbound __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data;
	struct request *request __free(kfree) = NULL;
	int ret;

	if (!vyoma_endpoint_sealed(ep) || !(ep->app->flags & VYOMA_APP_LINK))
		return -EPERM;
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	request = kzalloc(sizeof(*request), GFP_KERNEL_ACCOUNT);
	if (!request)
		return -ENOMEM;
	if (copy_from_user(&request->arg, arg, sizeof(*arg)))
		return -EFAULT;
	vyoma_watchdog_feed(ep);
	ret = parse(request) ?: copy_and_hand_in(ep, request);
	return ret > 0 ? put_user(ret, &arg->dropped) : ret;
}
