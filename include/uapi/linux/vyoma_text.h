/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* How deaths, drops and times read, in the events file and everywhere else. */
#ifndef _UAPI_LINUX_VYOMA_TEXT_H
#define _UAPI_LINUX_VYOMA_TEXT_H

#include <linux/vyoma_line.h>

#ifdef __KERNEL__
#include <linux/kernel.h>
#else
#include <stdio.h>
#endif

static inline const char *vyoma_drop_word(unsigned int reason)
{
	static const char *const words[VYOMA_DROP_COUNT] = {
		[VYOMA_DROP_NONE] = "none",	      [VYOMA_DROP_NOT_RUNNING] = "not-running",
		[VYOMA_DROP_DENIED] = "denied",	      [VYOMA_DROP_TOO_LONG] = "too-long",
		[VYOMA_DROP_STRAY_CR] = "stray-cr",   [VYOMA_DROP_UNTERMINATED] = "unterminated",
		[VYOMA_DROP_FORGED] = "forged",	      [VYOMA_DROP_NO_SENDER] = "no-sender",
		[VYOMA_DROP_NO_DEVICE] = "no-device", [VYOMA_DROP_STUCK] = "stuck",
		[VYOMA_DROP_DEADLOCK] = "deadlock",   [VYOMA_DROP_OLDEST] = "oldest",
		[VYOMA_DROP_FULL] = "full",	      [VYOMA_DROP_UNREAD] = "unread",
		[VYOMA_DROP_CLOSED] = "closed",	      [VYOMA_DROP_NO_MEMORY] = "no-memory",
		[VYOMA_DROP_REFUSED] = "refused",     [VYOMA_DROP_BUFFERED] = "buffered",
		[VYOMA_DROP_TIMEOUT] = "timeout",     [VYOMA_DROP_LATE] = "late",
		[VYOMA_DROP_TOO_MANY] = "too-many",
	};

	return reason < VYOMA_DROP_COUNT ? words[reason] : "other";
}

static inline const char *vyoma_fault_word(unsigned int kind)
{
	static const char *const words[VYOMA_FAULT_COUNT] = {
		[VYOMA_FAULT_OTHER] = "other",		 [VYOMA_FAULT_MEMORY] = "memory",
		[VYOMA_FAULT_FETCH] = "fetch",		 [VYOMA_FAULT_ILLEGAL] = "illegal",
		[VYOMA_FAULT_PROTECTION] = "protection", [VYOMA_FAULT_ALIGNMENT] = "alignment",
	};

	return words[kind < VYOMA_FAULT_COUNT ? kind : VYOMA_FAULT_OTHER];
}

static inline const char *vyoma_device_event_word(unsigned int code)
{
	static const char *const words[VYOMA_DEVICE_EVENT_COUNT] = {
		[0] = "other",
		[VYOMA_DEVICE_RESTARTED] = "restarted",
		[VYOMA_DEVICE_RESTART_FAILED] = "restart-failed",
		[VYOMA_DEVICE_ATTACHED] = "attached",
		[VYOMA_DEVICE_DETACHED] = "detached",
		[VYOMA_DEVICE_SWEPT] = "swept",
		[VYOMA_DEVICE_START_FAILED] = "start-failed",
	};

	return words[code < VYOMA_DEVICE_EVENT_COUNT ? code : 0];
}

static inline const char *vyoma_level_word(unsigned int level)
{
	static const char *const words[VYOMA_LEVEL_COUNT] = { "error", "warn", "info", "debug" };

	return words[level < VYOMA_LEVEL_COUNT ? level : VYOMA_LEVEL_INFO];
}

/* Returns the level with this word, or -1. */
static inline int vyoma_level_parse(const char *word)
{
	int level;

	for (level = 0; level < VYOMA_LEVEL_COUNT; level++)
		if (!strcmp(word, vyoma_level_word(level)))
			return level;
	return -1;
}

#define VYOMA_DEATH_TEXT_SIZE (VYOMA_NAME_SIZE + 32)

/*
 * Writes "how=...". A native fault address tells how a process is laid out, so
 * only the @privileged see it. A trap's is an offset into the app's own memory.
 */
static inline int vyoma_death_text(char *out, const struct vyoma_death *death, bool privileged)
{
	const size_t size = VYOMA_DEATH_TEXT_SIZE;

	switch (death->how) {
	case VYOMA_HOW_KILLED:
		if (!death->signal)
			return snprintf(out, size, "how=killed by=%s", death->by);
		return snprintf(out, size, "how=killed signal=%u by=%s", death->signal, death->by);
	case VYOMA_HOW_FAULT:
		if (death->signal && !privileged)
			return snprintf(out, size, "how=fault kind=%s",
					vyoma_fault_word(death->kind));
		return snprintf(out, size, "how=fault kind=%s addr=0x%llx",
				vyoma_fault_word(death->kind), (unsigned long long)death->addr);
	case VYOMA_HOW_EXITED:
		return snprintf(out, size, "how=exited status=%u", death->status);
	default:
		return snprintf(out, size, "how=none");
	}
}

#define VYOMA_DURATION_SIZE 24

/* Writes "1h1m1s", "2m0s" or "7s". */
static inline int vyoma_duration_text(char *out, __u32 secs)
{
	const size_t size = VYOMA_DURATION_SIZE;

	if (secs >= 3600)
		return snprintf(out, size, "%uh%um%us", secs / 3600, secs / 60 % 60, secs % 60);
	if (secs >= 60)
		return snprintf(out, size, "%um%us", secs / 60, secs % 60);
	return snprintf(out, size, "%us", secs);
}

#endif
