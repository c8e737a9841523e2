/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_CALL_H
#define VYOMA_CORE_CALL_H

#include <linux/hrtimer.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/vyoma.h>
#include <linux/workqueue.h>

/*
 * A call, from its line until its caller reads the outcome. One reference stands for that outcome,
 * and has one owner at a time: the callee's inbox, then whoever takes the call from there, and
 * then the caller's inbox. The timer and the work item each have another while they are pending.
 */
struct vyoma_call {
	refcount_t refs;
	u64 id;
	struct vyoma_app *caller; /* holds a reference */
	struct vyoma_chunk *failure; /* allocated ahead, so that failing needs no memory */
	struct hrtimer deadline;
	struct work_struct work; /* carries out a timeout or a failure */
	const char *failed; /* the reason; whoever takes it from here owns the outcome */

	/* Under the lock of the callee's inbox, which outlives its calls. */
	struct vyoma_app __rcu *callee; /* NULL once the call has left it */
	struct vyoma_chunk *request; /* while it is unread */
	struct rb_node by_id; /* once it is read */
	u32 left_ms; /* until its deadline, once the timer has fired */
	bool inherited; /* the callee is the heir of the app that read it */

	u8 tag_len;
	char tag[VYOMA_TAG_MAX + 1];
};

/* What a call's chunk leaves free before its text, for "@SENDER#ID: ". */
#define VYOMA_CALL_HEADROOM(caller) ((caller)->name.len + VYOMA_ID_DIGITS + 4U)

#endif
