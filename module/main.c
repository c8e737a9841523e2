// SPDX-License-Identifier: GPL-2.0
/*
 * Vyoma: a broker of lines between apps, and the witness of their deaths.
 *
 * The folders are layers: core, record, inbox, topics, names, route and file. A file calls only
 * its own folder and those before it, and never in a circle.
 *
 * Lock order, outermost first. Each says what it guards where it is declared.
 *
 *   endpoint write_lock
 *     proxy_lock (kill.c)
 *       a task's siglock, under which the signal probe takes no lock
 *     endpoint read_lock, or deferral lock (defer.c)
 *       vyoma_names_lock
 *         vyoma_topics_lock
 *           inbox lock; two only in transfer.c, the old holder's first
 *             an audience's lock
 *             events_lock > the lock of one drop's event (events.c)
 *         queue_lock (supervisor.c), or the lock of by_id (table.c)
 *     a stream's lock (wakeup.c)
 *
 *   record_lock (death.c) > vyoma_names_lock, a task's task_lock, or exit_watches_lock (death.c)
 *
 *   chain_lock (usb.c) > a USB device's lock > devices_lock (usb.c) > events_lock, queue_lock
 *   pool lock (sysfs.c), journal_lock (journal.c) > events_lock
 *   confine_lock (socket.c), alone
 *
 * The timer of wakeup.c takes its stream's lock and a wait queue's, in a soft interrupt. Those of
 * calls and of apps only queue work.
 *
 * Under PREEMPT_RT a spinlock sleeps, and its holder can be preempted. So the exit probe takes only
 * exit_watches_lock, which is raw, and nothing here turns preemption off or spins on another task.
 * "Safe in atomic context" means under a spinlock or in a soft interrupt, and not in a probe.
 *
 * An endpoint lives as long as its files, and owns its deferral, its audiences, its app's timers
 * and, if it is the link's, the table of senders on other boxes. A name's entry and an app are
 * counted, and freed after an RCU grace period. A chunk of text and a call are counted. A handover
 * and kept lines belong to their entry.
 *
 * References form three cycles, and each is broken in one place: an entry and its holder or
 * handover in lifecycle.c, a device's end and its driver when that end is closed, and apps that
 * have each other's lines or calls when their inboxes are closed and purged.
 */

#include <linux/miscdevice.h>
#include <linux/module.h>

#include "file/fops.h"
#include "names/death.h"
#include "names/lifecycle.h"
#include "names/table.h"
#include "record/events.h"
#include "record/netlink.h"
#include "record/sysfs.h"
#include "record/usb.h"
#include "route/command.h"

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "vyoma",
	.mode = 0600,
	.fops = &vyoma_fops,
};

static int __init vyoma_init(void)
{
	int err;

	vyoma_names_init();
	vyoma_command_init();
	err = vyoma_netlink_init();
	if (err)
		return err;
	err = vyoma_events_init();
	if (err)
		goto undo_netlink;
	vyoma_workqueue = alloc_workqueue("vyoma", WQ_PERCPU, 0);
	if (!vyoma_workqueue) {
		err = -ENOMEM;
		goto undo_events;
	}
	err = vyoma_death_init();
	if (err)
		goto undo_workqueue;
	err = vyoma_usb_init();
	if (err)
		goto undo_death;
	err = vyoma_sysfs_init();
	if (err)
		goto undo_usb;
	err = misc_register(&device);
	if (err)
		goto undo_sysfs;
	return 0;

undo_sysfs:
	vyoma_sysfs_exit();
undo_usb:
	vyoma_usb_exit();
undo_death:
	vyoma_death_exit();
undo_workqueue:
	destroy_workqueue(vyoma_workqueue);
undo_events:
	vyoma_events_exit();
undo_netlink:
	vyoma_netlink_exit();
	return err;
}

static void __exit vyoma_exit(void)
{
	misc_deregister(&device);
	vyoma_sysfs_exit();
	vyoma_usb_exit();
	vyoma_death_exit();
	vyoma_names_exit();
	/* What is queued cancels timers, which must not fire into a queue that is draining. */
	flush_workqueue(vyoma_workqueue);
	destroy_workqueue(vyoma_workqueue);
	vyoma_events_exit();
	vyoma_netlink_exit();
}

module_init(vyoma_init);
module_exit(vyoma_exit);

MODULE_DESCRIPTION("Line broker and death witness for small apps");
MODULE_LICENSE("GPL");
MODULE_VERSION(VYOMA_RELEASE);
