/* SPDX-License-Identifier: MIT */
/*
 * Fails each allocation and each user copy of a call in turn. It needs the debug kernel.
 *
 * Every round is played twice: with that one failure, and with all allocations
 * after it failing too, as kvmalloc() and an error's answer outlive a single one.
 * Leaks are for kmemleak to find, which scripts/vm asks when the guest ends.
 */
#ifndef VYOMA_TEST_INJECTION_H
#define VYOMA_TEST_INJECTION_H

#include <linux/vyoma_supcmd.h>

#include "helpers.h"

#define FAULTY(call)           \
	({                     \
		long ret_;     \
		arm();         \
		ret_ = (call); \
		disarm();      \
		ret_;          \
	})

struct fault {
	int nth;
	bool lasting;
	bool hit; /* the round got as far as its fault */
	int felt; /* rounds in which that made a difference */
};

struct supervisor_item {
	struct vyoma_frame frame;
	char bytes[VYOMA_CMD_MAX];
};

extern struct fault *fault; /* shared with the rounds */
extern const char *subject; /* tells a round what to do, and the log which it was */
extern int supervisor;
extern struct supervisor_item item;

/* Plays @round, in a process of its own, for each fault. Returns in how many that was felt. */
int each_fault(void (*round)(void));
int each_fault_unsupervised(void (*round)(void));

void arm(void);
void disarm(void);

/* Both return whether the fault made a difference, and end the test if there was no fault. */
bool felt(bool so);
bool failed(long ret);

/* An ioctl that fails has done nothing, and so works when it is made again. */
long faulty_ioctl(int fd, unsigned long call, void *arg);

/* A write that stops has taken what it says and no more, so the rest can follow. */
void faulty_say(int fd, const char *text);

/* A name's counts, less those of the rounds before this one. */
struct vyoma_status status_in_round(const char *name);
struct vyoma_usage usage_in_round(const char *name);

bool lost_one(const char *name);
void hears(int fd, const char *text);

#endif
