/* SPDX-License-Identifier: MIT */
/* Where things are, and the one-line files of /proc and /sys. */
#ifndef VYOMA_PATHS_H
#define VYOMA_PATHS_H

#include "lib/base/util.h"

#define VYOMA_CONFIG_DIR "/etc/vyoma"
#define VYOMA_STATE_DIR "/var/lib/vyoma"
#define VYOMA_LOGS_DIR "/var/log/vyoma"
#define VYOMA_CACHE_DIR "/var/cache/vyoma"

#define VYOMA_CGROUP_TOP "/sys/fs/cgroup"
#define VYOMA_CGROUP_DIR VYOMA_CGROUP_TOP "/vyoma"

/* The cgroup of an app with a cpu limit has these two inside it. */
#define VYOMA_CGROUP_APP "app"
#define VYOMA_CGROUP_RUNNER "runner"

/* The daemon leaves links here to its folders: "config", "state", "logs" and "cgroup". */
#define VYOMA_RUN_DIR "/run/vyoma"

/* Each runner of the daemon listens here, under the name of its app's cgroup. */
#define VYOMA_RUNNERS_DIR VYOMA_RUN_DIR "/runners"

/* The link's own folder in memory, where it keeps its status. */
#define VYOMA_LINK_RUN_DIR VYOMA_RUN_DIR "/link"

/* In VYOMA_RUN_DIR, the daemon lists the paths that native apps must not see, as daemon/base/private.c describes. */
#define VYOMA_PRIVATE_LIST "private"

int vyoma_write_file(const char *folder, const char *file, const char *text);
char *vyoma_read_line(const char *folder, const char *file);
int vyoma_make_folders(const char *path, mode_t mode);

/* Returns @folder/@name@suffix, to be freed, with the '/' of a name as '+'. */
char *vyoma_name_path(const char *folder, const char *name, const char *suffix);

/* Returns the folder of the cgroup that a process is in, to be freed; or NULL. */
char *vyoma_cgroup_of(pid_t pid);

/* Returns the path of a program in the folder of this one, to be freed. */
char *vyoma_sibling(const char *program);

#endif
