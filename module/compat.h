/* SPDX-License-Identifier: GPL-2.0 */
/* All that depends on the kernel's version or configuration. Kbuild puts it before each file. */
#ifndef VYOMA_COMPAT_H
#define VYOMA_COMPAT_H

#include <linux/version.h>

#define COMPAT_BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if COMPAT_BEFORE(6, 1)
#error "Vyoma needs Linux 6.1 or newer: set KDIR to its headers"
#endif

/* guard() came after 6.1, and was added to its stable releases. */
#if COMPAT_BEFORE(6, 12)
#include <net/genetlink.h>
#ifndef guard
#error "This kernel lacks guard(): use Linux 6.1.170 or a later 6.1.y, or 6.12"
#endif
#endif

/*
 * What keeps a netlink group for CAP_SYS_ADMIN: a bit at first, and a flag later, as in 6.1.176.
 * A kernel with neither fails to compile this, and so never has a group that anyone may join.
 */
#if COMPAT_BEFORE(6, 12) && !defined(GENL_MCAST_CAP_SYS_ADMIN)
#define COMPAT_GENL_ADMIN_ONLY .cap_sys_admin = 1
#else
#define COMPAT_GENL_ADMIN_ONLY .flags = GENL_MCAST_CAP_SYS_ADMIN
#endif

#ifndef CONFIG_NET
#error "Vyoma reports events over netlink: enable CONFIG_NET"
#endif

#ifndef CONFIG_TRACEPOINTS
#error "Vyoma learns of deaths from tracepoints: enable CONFIG_FTRACE and a tracer"
#endif

#if COMPAT_BEFORE(6, 3)
#include <linux/fs.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

static inline int compat_import_ubuf(int direction, void __user *buf, size_t len,
				     struct iov_iter *iter)
{
	len = min_t(size_t, len, MAX_RW_COUNT);
	if (!access_ok(buf, len))
		return -EFAULT;
	iov_iter_ubuf(iter, direction, buf, len);
	return 0;
}

#define import_ubuf compat_import_ubuf
#endif

/* The size may be left out when the destination is an array. */
#if COMPAT_BEFORE(6, 9)
#include <linux/kernel.h>
#include <linux/string.h>

#define compat_copy2(copy, to, from) copy(to, from, ARRAY_SIZE(to))
#define compat_copy3(copy, to, from, size) copy(to, from, size)
#define strscpy(args...) CONCATENATE(compat_copy, COUNT_ARGS(args))(strscpy, args)
#define strscpy_pad(args...) CONCATENATE(compat_copy, COUNT_ARGS(args))(strscpy_pad, args)
#endif

/* Whether a netlink family hears of each new listener. */
#if COMPAT_BEFORE(6, 9)
#define COMPAT_GENL_HAS_BIND 0
#define COMPAT_GENL_SET_BIND(family, function) ((void)(family), (void)(function))
#else
#define COMPAT_GENL_HAS_BIND 1
#define COMPAT_GENL_SET_BIND(family, function) ((family)->bind = (function))
#endif

/* What the read function of a binary sysfs attribute is given. */
#if COMPAT_BEFORE(6, 13)
#define COMPAT_BIN_ATTR struct bin_attribute
#else
#define COMPAT_BIN_ATTR const struct bin_attribute
#endif

#if COMPAT_BEFORE(6, 13)
#include <linux/hrtimer.h>

#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		hrtimer_init(timer, clock, mode);   \
		(timer)->function = (callback);     \
	} while (0)
#endif

/* The parameters of a probe of sched_process_exit, after its data. */
#if COMPAT_BEFORE(6, 16)
#define COMPAT_EXIT_PARAMS(task) struct task_struct *task
#else
#define COMPAT_EXIT_PARAMS(task) struct task_struct *task, bool group_dead
#endif

#if COMPAT_BEFORE(6, 17)
#define COMPAT_FS_INIT_LOCKS(fs)                                 \
	do {                                                     \
		spin_lock_init(&(fs)->lock);                     \
		seqcount_spinlock_init(&(fs)->seq, &(fs)->lock); \
	} while (0)
#else
#define COMPAT_FS_INIT_LOCKS(fs) seqlock_init(&(fs)->seq)
#endif

/* The address that a protocol's bind() and connect() are given. */
#if COMPAT_BEFORE(6, 19)
#define COMPAT_SOCKADDR struct sockaddr
#else
#define COMPAT_SOCKADDR struct sockaddr_unsized
#endif

/* Before it had a flag, this was what a workqueue was by default. */
#if COMPAT_BEFORE(6, 17)
#include <linux/workqueue.h>
#define WQ_PERCPU 0
#endif

#endif
