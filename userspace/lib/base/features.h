/* SPDX-License-Identifier: MIT */
/* What Vyoma asks of the kernel, what is lost without each thing, and how to get it. */
#ifndef VYOMA_FEATURES_H
#define VYOMA_FEATURES_H

#include "lib/base/util.h"

#define VYOMA_LOAD_HINT \
	"load the module with 'insmod vyoma.ko', or 'modprobe vyoma' if it is installed"
#define VYOMA_MODULE_MISFIT                                     \
	"the loaded module is not that of Vyoma " VYOMA_RELEASE \
	": run 'rmmod vyoma', then " VYOMA_LOAD_HINT

/* The later ones are found through the earlier. */
enum vyoma_feature {
	VYOMA_FEATURE_PROC,
	VYOMA_FEATURE_MODULE,
	VYOMA_FEATURE_CGROUP2,
	VYOMA_FEATURE_SECCOMP,
	VYOMA_FEATURE_USERS,
	VYOMA_FEATURE_UNIX,
	VYOMA_FEATURE_EPOLL,
	VYOMA_FEATURE_SIGNALFD,
	VYOMA_FEATURE_EVENTFD,
	VYOMA_FEATURE_MEMFD,
	VYOMA_FEATURE_LOCKS,
	VYOMA_FEATURE_PIDFD,
	VYOMA_FEATURE_CLONE3,
	VYOMA_FEATURE_MEMORY,
	VYOMA_FEATURE_CPU,
	VYOMA_FEATURE_INOTIFY,
	VYOMA_FEATURE_MEMBARRIER,
	VYOMA_FEATURE_MOUNT_NS,
	VYOMA_FEATURE_TMPFS,
	VYOMA_FEATURE_PTRACE,
	VYOMA_FEATURE_LANDLOCK,
	VYOMA_FEATURE_PIDS,
	VYOMA_FEATURE_IPC_NS,
	VYOMA_FEATURE_TIMERFD,
	VYOMA_FEATURE_PTYS,
	VYOMA_FEATURE_USB,
	VYOMA_FEATURE_EVDEV,
	VYOMA_FEATURE_COUNT,
};

/* What it means to lack one. */
enum vyoma_severity {
	VYOMA_SEVERITY_NOTE, /* something else does its work, or few boxes need it */
	VYOMA_SEVERITY_DEGRADED, /* something is not enforced, or some apps do not start */
	VYOMA_SEVERITY_FATAL, /* vyomad does not start */
};

const char *vyoma_feature_word(enum vyoma_feature feature);
enum vyoma_severity vyoma_feature_severity(enum vyoma_feature feature);

/*
 * Fails if the feature is lacking, with a sentence that says what is lost and which option mends
 * that. It changes nothing, keeps errno, and needs no privilege. The controllers are looked for in
 * @cgroup, which is to hold the apps' cgroups; no other feature needs that argument.
 */
int vyoma_feature_check(enum vyoma_feature feature, const char *cgroup);

/* Whether the module behind this descriptor of /dev/vyoma has all that these programs use. */
bool vyoma_module_fits(int device);

#endif
