// SPDX-License-Identifier: GPL-2.0
/* The file operations of /dev/vyoma. */

#include <linux/fdtable.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "file/endpoint.h"
#include "file/fops.h"
#include "file/ioctl.h"
#include "file/pace.h"
#include "file/read.h"
#include "file/spin.h"
#include "file/write.h"
#include "inbox/wakeup.h"
#include "names/watchdog.h"

/* Called for each open file of the caller, which cannot be closed meanwhile. */
static int share_if_apps(const void *opening, struct file *file, unsigned int fd)
{
	struct vyoma_endpoint *ep = file->private_data;

	if (file->f_op != &vyoma_fops || !vyoma_endpoint_sealed(ep) ||
	    ep->app->role != VYOMA_ROLE_APP)
		return 0;
	refcount_inc(&ep->files);
	((struct file *)opening)->private_data = ep;
	return 1;
}

/*
 * A program that opens /dev/stdout or /dev/stdin comes here, and must get the endpoint that it
 * has already. Only an administrator who opens for both reading and writing wants a new one.
 */
static int endpoint_open(struct inode *inode, struct file *file)
{
	bool admin = capable(CAP_SYS_ADMIN);
	struct vyoma_endpoint *ep;

	if ((admin && (file->f_flags & O_ACCMODE) == O_RDWR) ||
	    !iterate_fd(current->files, 0, share_if_apps, file)) {
		ep = vyoma_endpoint_new();
		if (!ep)
			return -ENOMEM;
		ep->admin = admin;
		file->private_data = ep;
	}
	return stream_open(inode, file);
}

static int endpoint_release(struct inode *inode, struct file *file)
{
	vyoma_endpoint_put(file->private_data);
	return 0;
}

static __always_inline ssize_t read_into(struct file *file, struct iov_iter *to)
{
	bool plain;

	return vyoma_read(file->private_data, to, file->f_flags & O_NONBLOCK, &plain);
}

static __always_inline ssize_t write_from(struct file *file, struct iov_iter *from)
{
	struct vyoma_write write = { .nowait = file->f_flags & O_NONBLOCK };

	return vyoma_write(file->private_data, from, &write);
}

static ssize_t endpoint_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	return read_into(iocb->ki_filp, to);
}

static ssize_t endpoint_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	return write_from(iocb->ki_filp, from);
}

/* These two spare read() and write() the kiocb. Each copy checks the range itself. */
static ssize_t endpoint_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct iov_iter to;

	iov_iter_ubuf(&to, ITER_DEST, buf, len);
	return read_into(file, &to);
}

static ssize_t endpoint_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct iov_iter from;

	iov_iter_ubuf(&from, ITER_SOURCE, (char __user *)buf, len);
	return write_from(file, &from);
}

/*
 * poll() and select() bring a table only while nothing is ready and they may wait. epoll never
 * does, but is on the queue for good, and asks a file that was ready once more before it sleeps.
 */
static bool will_wait(struct vyoma_endpoint *ep, poll_table *table)
{
	return !(poll_requested_events(table) & EPOLLOUT) && vyoma_endpoint_sealed(ep) &&
	       ((table && table->_qproc) || vyoma_inbox_is_polled(&ep->app->inbox));
}

static __poll_t endpoint_poll(struct file *file, poll_table *table)
{
	struct vyoma_endpoint *ep = file->private_data;
	__poll_t wanted = poll_requested_events(table), events = 0;

	/* It comes first, so that a sender finds nobody to wake. */
	if (wanted & EPOLLIN && vyoma_inbox_quiet(&ep->app->inbox) && will_wait(ep, table)) {
		vyoma_stream_end(&ep->stream);
		vyoma_spin(ep);
	}
	poll_wait(file, &ep->app->inbox.readers, table);
	/* Pairs with vyoma_inbox_has_sleeper() in those who post to the inbox. */
	smp_mb();

	if (!vyoma_endpoint_sealed(ep))
		return EPOLLERR;
	if (wanted & (EPOLLIN | EPOLLRDNORM | EPOLLRDHUP)) {
		vyoma_watchdog_feed_by_reading(ep);
		vyoma_stream_end(&ep->stream);
		events |= vyoma_read_poll(ep);
	} else {
		vyoma_watchdog_feed(ep);
	}
	if (READ_ONCE(ep->app->inbox.closed))
		events |= EPOLLHUP;
	if (vyoma_may_send(ep, true))
		events |= EPOLLOUT | EPOLLWRNORM;
	return events;
}

const struct file_operations vyoma_fops = {
	.owner = THIS_MODULE,
	.open = endpoint_open,
	.release = endpoint_release,
	.read = endpoint_read,
	.write = endpoint_write,
	.read_iter = endpoint_read_iter,
	.write_iter = endpoint_write_iter,
	.poll = endpoint_poll,
	.unlocked_ioctl = vyoma_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
