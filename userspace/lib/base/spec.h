/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_SPEC_H
#define VYOMA_SPEC_H

#include <linux/vyoma_line.h>

#include "lib/base/util.h"

/* A folder of the host that a WASI app sees. */
struct vyoma_dir {
	char *host;
	char *guest;
	bool read_only;
};

enum vyoma_mode {
	VYOMA_MODE_LINES,
	VYOMA_MODE_HEX,
	VYOMA_MODE_NODE,
};

enum vyoma_flow {
	VYOMA_FLOW_NONE,
	VYOMA_FLOW_RTSCTS,
	VYOMA_FLOW_XONXOFF,
};

/* A setting of a serial port, which stays as Linux has it unless the row gives it. */
enum vyoma_switch {
	VYOMA_SWITCH_UNSET,
	VYOMA_SWITCH_OFF,
	VYOMA_SWITCH_ON,
};

/* How a driver is joined to its device. */
struct vyoma_link {
	uint32_t mode; /* enum vyoma_mode */
	uint32_t baud;
	char *format; /* as in "8N1" */
	uint32_t flow; /* enum vyoma_flow */
	char *eol;
	uint32_t dtr, rts, rs485; /* enum vyoma_switch */
	uint32_t gap_ms; /* 0 for the default */
	char *prompt; /* or NULL */

	/* From the daemon, once the device is there. */
	char *node; /* NULL for a device that has none */
	char *greeting; /* what follows VYOMA_LINE_ATTACHED */
	uint32_t stop_ms;
};

/* All that there is to say about how one app runs. It owns its strings. */
struct vyoma_spec {
	struct vyoma_name name;
	char *folder; /* of its manifest, if it has one */
	char *version; /* as its manifest has it; neither written nor part of the tag */
	char *program;
	char *sha256;
	bool native;
	uint32_t flags; /* VYOMA_APP_* */
	struct vyoma_strings args;
	struct vyoma_strings env; /* KEY=VALUE */
	struct vyoma_dir *dirs;
	size_t dir_count;

	struct vyoma_strings peers; /* folded */
	char *reply_prefix;
	struct vyoma_strings publish, subscribe, retain; /* patterns, folded */
	bool any_topic; /* it may publish and subscribe beyond those */
	bool filesystem;
	bool network;
	bool only_hosts;
	bool handover;
	struct vyoma_strings hosts;
	struct vyoma_strings ports; /* in decimal */
	bool can;
	uint32_t watchdog_secs;

	/* Only a row can give these. */
	struct vyoma_strings sockets; /* absolute paths */
	struct vyoma_strings secrets; /* NAME=PATH */
	struct vyoma_strings callers; /* group ids, in decimal */
	uint32_t stamp; /* of the link's files, so that the tag changes when they do */

	/* For each of these, 0 is no limit or the default. */
	uint64_t memory;
	uint64_t inbox;
	uint32_t rate;
	uint32_t cpu_percent;
	bool pinned;
	uint32_t core;

	struct vyoma_link link; /* zeroes, unless it is a driver */

	/* What the daemon has prepared for it. */
	uint32_t tag; /* of the spec as its row has it */
	uint32_t uid;
	char *cgroup;
	bool no_memory_controller; /* so the cgroup does not enforce @memory */
	uint32_t user_tasks; /* a limit for its user, if the cgroup has none on tasks */
	char *runner_cgroup; /* where the runner is to be, if not in the daemon's own */
	char *socket; /* on which the runner listens */
	char *data; /* the folder to make for /data, unless it has none or is given one */
	char *log;
	uint64_t log_size;
	bool writes_blocked; /* it has filled a disk, and may only read and delete files */
	bool packaged; /* its folder has a signed list, which its files must match */
};

int vyoma_spec_add_peer(struct vyoma_spec *spec, const char *text);
int vyoma_check_variable(const char *text);
void vyoma_spec_merge_env(struct vyoma_spec *spec, char *const *variables, size_t count);
int vyoma_spec_add_env(struct vyoma_spec *spec, const char *text);
int vyoma_spec_check_exec(const struct vyoma_spec *spec);
int vyoma_spec_add_dir(struct vyoma_spec *spec, const char *text);
bool vyoma_spec_has_port(const struct vyoma_spec *spec, uint16_t port);
bool vyoma_spec_lacks_data(const struct vyoma_spec *spec);
void vyoma_spec_mount(struct vyoma_spec *spec, const char *host, const char *guest, bool read_only);
void vyoma_spec_copy(struct vyoma_spec *copy, const struct vyoma_spec *spec);
void vyoma_spec_clear(struct vyoma_spec *spec);

bool vyoma_spec_same_link(const struct vyoma_spec *a, const struct vyoma_spec *b);
uint32_t vyoma_spec_tag(const struct vyoma_spec *spec);

/* How the daemon hands a spec to a runner. It is never stored. */
char *vyoma_spec_write(const struct vyoma_spec *spec);
int vyoma_spec_read(struct vyoma_spec *spec, const char *text);

#endif
