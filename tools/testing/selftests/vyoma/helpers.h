/* SPDX-License-Identifier: MIT */
/*
 * The harness runs each test in a process of its own. That process registers as
 * any number of apps, whose names are all freed when the test ends.
 */
#ifndef VYOMA_TEST_HELPERS_H
#define VYOMA_TEST_HELPERS_H

#include <fcntl.h>
#include <linux/vyoma_line.h>
#include <poll.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "../../slowdown.h"

#include "../../random.h"

#define EVENTS "/sys/kernel/vyoma/events"

#define EXPECT_ERRNO(code, call) EXPECT_EQ(code, (call) < 0 ? errno : 0)
#define EXPECT_EVENT(text) EXPECT_NE(NULL, strstr(events(), text))
#define EXPECT_NO_EVENT(text) EXPECT_EQ(NULL, strstr(events(), text))
#define CONTROL(...) ioctl(open_device(), VYOMA_IOC_CONTROL, &(struct vyoma_control){ __VA_ARGS__ })

/* Each of these ends the test if it fails. */
void must(bool worked);
int open_device(void);
int app_with(struct vyoma_register reg);
int app_flags(const char *name, unsigned int flags);
int app(const char *name);
int small_app(const char *name);
__attribute__((format(printf, 2, 3))) void say(int fd, const char *format, ...);

/* Gives grants to what @fd next registers or reserves. They end with one that has no uses. */
void grant(int fd, const struct vyoma_grant *grants);
int app_granted(struct vyoma_register reg, const struct vyoma_grant *grants);
pid_t idle_app_granted(struct vyoma_register reg, const struct vyoma_grant *grants, int *fd);
struct vyoma_usage usage_of(const char *name);

/* The link, which exposes "a" and "b"; and an app whose one peer is "far@box". */
struct vyoma_register as_link(unsigned int more_flags);
struct vyoma_register with_far_peer(const char *name);

#define GRANTS(...) ((const struct vyoma_grant[]){ __VA_ARGS__, {} })

/* Forks. Returns 0 in the child, and its pid in the parent once it holds @name. */
pid_t child_app(const char *name, int *fd);
int reap(pid_t pid);

/* Starts an app that does nothing, and leaves its endpoint in *@fd. kill_app() kills it. */
pid_t idle_app(struct vyoma_register reg, int *fd);
void kill_app(pid_t pid);

/* What one read returns, without waiting: "" if nothing, and "EOF" at the end. */
const char *heard(int fd);

/* The same for all that there is to read, and "" at the end. */
const char *heard_all(int fd);

/* What one read returns, once there is something or 10 s have passed. */
const char *awaited(int fd);
bool polls(int fd, short events, int timeout_ms);

/* Sends numbered lines to @target until one has to wait. Returns how many, with that one. */
int fill(int fd, const char *target);
void set_blocking(int fd, bool blocking);

struct vyoma_status status_of(const char *name);

/* Whether the app comes to be asleep on a full inbox. */
bool comes_to_wait(const char *name);

/* Moves this process into a new cgroup, and returns a file with its kernel memory. */
int account_memory(void);
long kernel_bytes(int stat);

/* The events since this test first opened the device. */
const char *events(void);
size_t count_of(const char *text, const char *part);
double seconds(void);

/* The same clock, but as far behind as the jiffies by which the module times its waits. */
double coarse_seconds(void);

#endif
