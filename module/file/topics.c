// SPDX-License-Identifier: GPL-2.0
/* The privileged ioctls of topics: GRANT, USAGE and KEPT. */

#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file/args.h"
#include "file/topics.h"
#include "names/status.h"
#include "names/table.h"
#include "topics/kept.h"
#include "topics/subscriptions.h"

static int add_grant(struct vyoma_topics *topics, const struct vyoma_grant __user *arg)
{
	struct vyoma_pattern pattern;
	struct vyoma_grant grant;
	ssize_t len;

	if (copy_from_user(&grant, arg, sizeof(grant)))
		return -EFAULT;
	len = vyoma_field_len(grant.pattern, sizeof(grant.pattern));
	if (len < 0 || vyoma_pattern_parse(&pattern, grant.pattern, len) || grant.pad ||
	    !grant.uses || grant.uses & ~VYOMA_GRANT_USES)
		return -EINVAL;
	return vyoma_topics_grant(topics, &pattern, grant.uses);
}

long vyoma_ioctl_grant(struct file *file, void __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data;
	const struct vyoma_grant __user *grants;
	struct vyoma_topics *topics = NULL;
	struct vyoma_grant_list list;
	int err = 0;
	u32 i;

	if (copy_from_user(&list, arg, sizeof(list)))
		return -EFAULT;
	if (list.pad)
		return -EINVAL;
	if (list.count > VYOMA_GRANTS_MAX)
		return -E2BIG;
	if (list.count) {
		topics = vyoma_topics_new();
		if (!topics)
			return -ENOMEM;
	}
	grants = u64_to_user_ptr(list.grants);
	for (i = 0; i < list.count && !err; i++) {
		err = add_grant(topics, grants + i);
		cond_resched();
	}
	vyoma_topics_discard(err ? topics : xchg(&ep->granted, topics));
	return err;
}

long vyoma_ioctl_usage(void __user *arg)
{
	struct vyoma_usage usage;
	struct vyoma_name name;
	struct vyoma_app *app;
	char *patterns;
	size_t size;
	bool failed;

	if (copy_from_user(&usage, arg, sizeof(usage)))
		return -EFAULT;
	if (vyoma_field_name(&name, usage.name) ||
	    !vyoma_is_zero(&usage.patterns_len,
			   sizeof(usage) - offsetof(struct vyoma_usage, patterns_len)))
		return -EINVAL;
	app = vyoma_names_find_app(&name);
	if (!app)
		return -ESRCH;
	size = app->topics ? min(usage.patterns_size, VYOMA_PATTERNS_MAX * (VYOMA_TOPIC_MAX + 1U)) :
			     0;
	patterns = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (patterns)
		vyoma_app_usage(app, &usage, patterns, size);
	vyoma_app_put(app);
	if (!patterns)
		return -ENOMEM;
	failed = copy_to_user(u64_to_user_ptr(usage.patterns), patterns, usage.patterns_len) ||
		 copy_to_user(arg, &usage, sizeof(usage));
	kvfree(patterns);
	return failed ? -EFAULT : 0;
}

long vyoma_ioctl_kept(void __user *arg)
{
	struct vyoma_chunk *line;
	struct vyoma_kept kept;
	size_t head;
	bool failed;

	if (copy_from_user(&kept, arg, sizeof(kept)))
		return -EFAULT;
	if (vyoma_field_len(kept.topic, sizeof(kept.topic)) < 0 ||
	    !vyoma_is_zero(&kept.text_len, sizeof(kept) - offsetof(struct vyoma_kept, text_len)))
		return -EINVAL;
	line = vyoma_kept_describe(&kept);
	if (!line)
		return -ESRCH;
	head = VYOMA_TOPIC_AT + strlen(kept.topic) + 1;
	kept.text_len = line->len - head - 1;
	failed = copy_to_user(u64_to_user_ptr(kept.text), line->next + head,
			      min(kept.text_len, kept.text_size)) ||
		 copy_to_user(arg, &kept, sizeof(kept));
	vyoma_chunk_put(line);
	return failed ? -EFAULT : 0;
}
