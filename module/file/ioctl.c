// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls: each copies its argument in, checks every byte, and hands over.
 * The rare ones are noinline, so that SEND and RECEIVE do not pay for their frames.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file/args.h"
#include "file/control.h"
#include "file/endpoint.h"
#include "file/ioctl.h"
#include "file/link.h"
#include "file/pace.h"
#include "file/read.h"
#include "file/terminal.h"
#include "file/topics.h"
#include "file/write.h"
#include "inbox/take.h"
#include "inbox/transfer.h"
#include "names/death.h"
#include "names/handover.h"
#include "names/lifecycle.h"
#include "names/watchdog.h"
#include "route/defer.h"
#include "route/device.h"
#include "route/route.h"
#include "topics/replay.h"

#define PLAIN_RING SZ_64K

static bool privileged(const struct vyoma_endpoint *ep)
{
	return ep->admin && !vyoma_endpoint_sealed(ep);
}

static noinline long do_version(void __user *arg)
{
	static const struct vyoma_version version = { .abi = VYOMA_ABI,
						      .release = VYOMA_RELEASE,
						      .revision = VYOMA_REVISION };

	return copy_to_user(arg, &version, sizeof(version)) ? -EFAULT : 0;
}

/* The new end is an endpoint too, and so has the operations of @file. */
static long do_runner(struct file *file, void __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data;
	bool is_device = (unsigned long)arg == VYOMA_RUNNER_DEVICE;
	struct vyoma_app **slot = is_device ? &ep->app->device : &ep->partner;
	const char *name = is_device ? VYOMA_DEVICE_NAME : VYOMA_RUNNER_NAME;
	struct vyoma_endpoint *runner;
	struct vyoma_app *end;
	int fd;

	if (arg && !is_device)
		return -EINVAL;
	if (*slot)
		return -EBUSY;
	runner = vyoma_endpoint_new();
	if (!runner)
		return -ENOMEM;
	end = vyoma_app_get(runner->app);
	end->role = VYOMA_ROLE_RUNNER;
	end->ready = true;
	vyoma_name_parse(&end->name, name, strlen(name));
	end->inbox.size = PLAIN_RING;
	runner->is_device = is_device;
	runner->partner = vyoma_app_get(ep->app);
	if (is_device) {
		RCU_INIT_POINTER(end->driver, vyoma_app_get(ep->app));
		vyoma_inbox_drive(ep->app);
	}
	vyoma_endpoint_seal(runner);

	/* From here on another thread can close it, hence the reference above. */
	fd = anon_inode_getfd("[vyoma-runner]", file->f_op, runner, O_RDWR | O_CLOEXEC);
	if (fd < 0) {
		vyoma_endpoint_free(runner);
		vyoma_app_put(end);
		return fd;
	}
	*slot = end;
	if (!is_device)
		ep->app->runner = vyoma_app_get(end);
	return fd;
}

static long do_attach(struct file *file, void __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data, *end;
	struct file *other = (unsigned long)arg <= INT_MAX ? fget((unsigned long)arg) : NULL;
	long ret = -EINVAL;

	if (!other)
		return -EBADF;
	end = other->f_op == file->f_op ? other->private_data : NULL;
	if (end && end->is_device)
		ret = ep->app->device ? -EBUSY : vyoma_device_attach(end, ep->app);
	fput(other);
	return ret;
}

/* Returns how many of @peers are left once each is there only once, as a broadcast needs them. */
static u32 distinct(struct vyoma_name *peers, u32 count)
{
	u32 kept = 0, i, j;

	for (i = 0; i < count; i++) {
		for (j = 0; j < kept && !vyoma_name_equal(&peers[j], &peers[i]);)
			j++;
		if (j == kept)
			peers[kept++] = peers[i];
	}
	return kept;
}

static struct vyoma_name *get_peers(const struct vyoma_register *reg)
{
	const char __user *fields = u64_to_user_ptr(reg->peers);
	char field[VYOMA_NAME_SIZE];
	struct vyoma_name *peers;
	int err = 0;
	u32 i;

	if (!reg->peer_count)
		return NULL;
	peers = kvmalloc_array(reg->peer_count, sizeof(*peers), GFP_KERNEL_ACCOUNT);
	if (!peers)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < reg->peer_count && !err; i++)
		err = copy_from_user(field, fields + i * sizeof(field), sizeof(field)) ?
			      -EFAULT :
			      vyoma_field_peer(&peers[i], field);
	if (err) {
		kvfree(peers);
		return ERR_PTR(err);
	}
	return peers;
}

/* No app talks off the box unasked. A tool is somebody's asking. */
static bool reaches_boxes(const struct vyoma_register *reg, const struct vyoma_name *peers)
{
	u32 i;

	for (i = 0; i < reg->peer_count; i++)
		if (vyoma_name_box(&peers[i]))
			return true;
	return (reg->flags & (VYOMA_APP_TOOL | VYOMA_APP_PEERS)) == VYOMA_APP_TOOL;
}

static int check_register(const struct vyoma_register *reg, struct vyoma_name *name)
{
	ssize_t prefix = vyoma_field_len(reg->reply_prefix, sizeof(reg->reply_prefix));

	if (reg->flags & ~VYOMA_APP_FLAGS || reg->rate > VYOMA_RATE_MAX)
		return -EINVAL;
	if (!vyoma_inbox_size_valid(reg->inbox) || reg->watchdog_secs > VYOMA_WATCHDOG_MAX)
		return -EINVAL;
	if (prefix < 0 || vyoma_find_break(reg->reply_prefix, prefix) != prefix ||
	    vyoma_text_forged(reg->reply_prefix, prefix))
		return -EINVAL;
	if (!(reg->flags & VYOMA_APP_PEERS) && (reg->peers || reg->peer_count))
		return -EINVAL;
	if (reg->peer_count > VYOMA_PEERS_MAX)
		return -E2BIG;
	if (reg->flags & VYOMA_APP_HEIR &&
	    (reg->flags & (VYOMA_APP_TOOL | VYOMA_APP_STDIO)) != VYOMA_APP_STDIO)
		return -EINVAL;
	if (reg->flags & VYOMA_APP_TOOL ?
		    !vyoma_is_zero(reg->name, sizeof(reg->name)) || reg->watchdog_secs :
		    vyoma_field_name(name, reg->name))
		return -EINVAL;
	if (!vyoma_link_flags_valid(name, reg->flags))
		return -EINVAL;
	return vyoma_name_reserved(name) ? -EADDRNOTAVAIL : 0;
}

static int claim_as_heir(struct vyoma_endpoint *ep)
{
	struct vyoma_deferral *deferral = vyoma_deferral_new(ep);
	struct vyoma_handover *handover = deferral ? vyoma_handover_new(ep->app, deferral) : NULL;
	int err = handover ? vyoma_death_register(ep->app, handover) : -ENOMEM;

	if (err) {
		vyoma_handover_free(handover);
		vyoma_deferral_free(deferral);
	} else {
		ep->deferral = deferral;
	}
	return err;
}

static long do_register(struct file *file, void __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data;
	struct vyoma_app *app = ep->app;
	struct vyoma_name name = {}, *peers;
	struct vyoma_register reg;
	int err;

	if (copy_from_user(&reg, arg, sizeof(reg)))
		return -EFAULT;
	err = check_register(&reg, &name);
	if (err)
		return err;
	peers = get_peers(&reg);
	if (IS_ERR(peers))
		return PTR_ERR(peers);

	app->name = name;
	app->flags = reg.flags;
	app->tag = reg.tag;
	app->reaches_boxes = reaches_boxes(&reg, peers);
	strscpy(app->reply_prefix, reg.reply_prefix);
	app->inbox.size = reg.inbox ?: VYOMA_INBOX_DEFAULT;
	app->holds = reg.flags & VYOMA_APP_HOLD;
	app->topics = xchg(&ep->granted, NULL);
	if (reg.flags & VYOMA_APP_TOOL)
		err = vyoma_names_claim(app, VYOMA_ROLE_TOOL, NULL);
	else if (reg.flags & VYOMA_APP_HEIR)
		err = claim_as_heir(ep);
	else
		err = vyoma_death_register(app, NULL);
	if (err) {
		WRITE_ONCE(ep->granted, app->topics);
		app->topics = NULL;
		kvfree(peers);
		return err;
	}
	vyoma_replay_start(app);
	ep->peers = peers;
	ep->peer_count = distinct(peers, reg.peer_count);
	ep->interval_ns = reg.rate ? NSEC_PER_SEC / reg.rate : 0;
	vyoma_endpoint_seal(ep);
	if (reg.watchdog_secs)
		vyoma_watchdog_start(ep, reg.watchdog_secs);
	return 0;
}

/* Runs a call that shapes an endpoint, and so must not race with its sealing. */
static noinline long shape(struct file *file, void __user *arg,
			   long (*call)(struct file *file, void __user *arg))
{
	struct vyoma_endpoint *ep = file->private_data;
	long ret;

	if (!privileged(ep))
		return -EPERM;
	if (mutex_lock_interruptible(&ep->write_lock))
		return -ERESTARTSYS;
	ret = privileged(ep) ? call(file, arg) : -EPERM;
	mutex_unlock(&ep->write_lock);
	return ret;
}

/* Returns whether the call must not wait, or an error. */
static __always_inline int get_io(struct file *file, const struct vyoma_io __user *arg,
				  int direction, struct iov_iter *iter)
{
	struct vyoma_io io;

	if (!(file->f_mode & (direction == ITER_SOURCE ? FMODE_WRITE : FMODE_READ)))
		return -EBADF;
	if (copy_from_user(&io, arg, sizeof(io)))
		return -EFAULT;
	if (io.flags & ~VYOMA_IO_NOWAIT || io.plain || io.dropped || io.len > INT_MAX)
		return -EINVAL;
	return import_ubuf(direction, u64_to_user_ptr(io.buf), io.len, iter) ?:
		       io.flags & VYOMA_IO_NOWAIT || file->f_flags & O_NONBLOCK;
}

static long do_send(struct file *file, struct vyoma_io __user *arg)
{
	struct vyoma_endpoint *ep = file->private_data;
	struct vyoma_write write = { .is_runner = true };
	struct iov_iter from;
	long ret = get_io(file, arg, ITER_SOURCE, &from);

	if (ret < 0)
		return ret;
	write.nowait = ret;
	ret = vyoma_write(ep, &from, &write);
	if (ret < 0)
		return ret;
	if (write.plain && put_user(write.plain, &arg->plain))
		return -EFAULT;
	if (READ_ONCE(ep->app->last_drop) && put_user(xchg(&ep->app->last_drop, 0), &arg->dropped))
		return -EFAULT;
	return ret;
}

static long do_receive(struct file *file, struct vyoma_io __user *arg)
{
	struct iov_iter to;
	long ret = get_io(file, arg, ITER_DEST, &to);
	bool plain = false;

	if (ret >= 0)
		ret = vyoma_read(file->private_data, &to, ret, &plain);
	return ret > 0 && plain && put_user(ret, &arg->plain) ? -EFAULT : ret;
}

static noinline long do_end(struct vyoma_endpoint *ep, void __user *arg)
{
	struct vyoma_end end;

	if (copy_from_user(&end, arg, sizeof(end)))
		return -EFAULT;
	if (end.flags & ~(VYOMA_END_INPUT | VYOMA_END_OUTPUT | VYOMA_END_TRAP |
			  (ep->is_device ? VYOMA_END_REFUSED : VYOMA_END_LISTENING)) ||
	    end.kind >= VYOMA_FAULT_COUNT ||
	    (!(end.flags & VYOMA_END_TRAP) && (end.kind || end.addr)))
		return -EINVAL;
	if (!vyoma_endpoint_sealed(ep))
		return -ENOTCONN;

	vyoma_watchdog_feed(ep);
	/* It may never read or send, so its runner says with this that it has begun. */
	if (!(ep->app->flags & VYOMA_APP_STDIO) || end.flags & VYOMA_END_LISTENING)
		vyoma_names_active(ep->app);
	if (end.flags & VYOMA_END_OUTPUT) {
		if (mutex_lock_interruptible(&ep->write_lock))
			return -ERESTARTSYS;
		/* A live app could park lines without end by ending again and again. */
		if (!vyoma_endpoint_broken(ep) && !vyoma_may_send(ep, false) && ep->held) {
			mutex_unlock(&ep->write_lock);
			return -EAGAIN;
		}
		vyoma_write_finish(ep);
		mutex_unlock(&ep->write_lock);
	}
	if (end.flags & VYOMA_END_INPUT)
		vyoma_inbox_end(ep->app);
	if (end.flags & VYOMA_END_REFUSED)
		vyoma_device_refuses(ep);
	if (end.flags & VYOMA_END_TRAP)
		vyoma_death_trap(ep->app, end.kind, end.addr);
	return 0;
}

long vyoma_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	struct vyoma_endpoint *ep = file->private_data;
	void __user *arg = (void __user *)value;

	switch (cmd) {
	case VYOMA_IOC_SEND:
		return do_send(file, arg);
	case VYOMA_IOC_RECEIVE:
		return do_receive(file, arg);
	case VYOMA_IOC_VERSION:
		return do_version(arg);
	case VYOMA_IOC_RUNNER:
		return shape(file, arg, do_runner);
	case VYOMA_IOC_ATTACH:
		return shape(file, arg, do_attach);
	case VYOMA_IOC_GRANT:
		return shape(file, arg, vyoma_ioctl_grant);
	case VYOMA_IOC_REGISTER:
		return shape(file, arg, do_register);
	case VYOMA_IOC_REOPEN:
		if (!privileged(ep))
			return -EPERM;
		return value ? -EINVAL : vyoma_endpoint_reopen(file);
	case VYOMA_IOC_END:
		return do_end(ep, arg);
	case VYOMA_IOC_INBOUND:
		return vyoma_ioctl_inbound(file, arg);
	case VYOMA_IOC_STATUS:
	case VYOMA_IOC_USAGE:
	case VYOMA_IOC_KEPT:
	case VYOMA_IOC_WAIT:
	case VYOMA_IOC_COMMAND:
	case VYOMA_IOC_CONTROL:
	case VYOMA_IOC_CONFINE:
	case VYOMA_IOC_HAS_PORT:
	case VYOMA_IOC_SUPERVISE:
		return privileged(ep) ? vyoma_control_ioctl(ep, cmd, arg) : -EPERM;
	default:
		return vyoma_terminal_ioctl(ep, cmd, arg);
	}
}
