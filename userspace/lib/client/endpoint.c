// SPDX-License-Identifier: MIT

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "lib/base/features.h"
#include "lib/client/endpoint.h"

#define DEVICE "/dev/vyoma"

/* Puts errno into words. */
int vyoma_endpoint_refused(void)
{
	if (errno == EPERM || errno == EACCES)
		return vyoma_fail(errno, "no permission to use " DEVICE ": run as root");
	return vyoma_fail(errno, "cannot use " DEVICE ": %m");
}

int vyoma_endpoint_open(void)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO))
		return vyoma_fail(errno, DEVICE
				  " is missing: " VYOMA_LOAD_HINT
				  "; to try one WASI app without it, use 'vyoma-run --standalone'");
	if (fd < 0)
		return vyoma_endpoint_refused();
	if (!vyoma_module_fits(fd)) {
		close(fd);
		return vyoma_fail(EPROTO, VYOMA_MODULE_MISFIT);
	}
	return fd;
}

/* Returns the file on which the app's plain output is read, and its input written. */
int vyoma_endpoint_runner(int endpoint)
{
	int fd = ioctl(endpoint, VYOMA_IOC_RUNNER, 0);

	return fd < 0 ? vyoma_endpoint_refused() : fd;
}

/* Returns a second file for @endpoint, with an O_NONBLOCK of its own. */
int vyoma_endpoint_reopen(int endpoint)
{
	int fd = ioctl(endpoint, VYOMA_IOC_REOPEN, 0);

	return fd < 0 ? vyoma_endpoint_refused() : fd;
}

static void add_grants(struct vyoma_grant *grants, uint32_t *count,
		       const struct vyoma_strings *patterns, uint32_t uses)
{
	for (size_t i = 0; i < patterns->count; i++) {
		struct vyoma_grant *grant = &grants[(*count)++];

		snprintf(grant->pattern, sizeof(grant->pattern), "%s", patterns->items[i]);
		grant->uses = uses;
	}
}

/* Gives the topics of @spec to the app that @endpoint registers or reserves next. */
int vyoma_endpoint_grant(int endpoint, const struct vyoma_spec *spec)
{
	size_t most = spec->publish.count + spec->subscribe.count + spec->retain.count + 1;
	__cleanup(freep) struct vyoma_grant *grants = calloc(most, sizeof(*grants));
	struct vyoma_grant_list list = { .grants = (uintptr_t)grants };

	if (!grants)
		return vyoma_fail(ENOMEM, "out of memory");
	add_grants(grants, &list.count, &spec->publish, VYOMA_GRANT_PUBLISH);
	add_grants(grants, &list.count, &spec->subscribe, VYOMA_GRANT_SUBSCRIBED);
	add_grants(grants, &list.count, &spec->retain, VYOMA_GRANT_RETAIN);
	if (spec->any_topic)
		grants[list.count++] =
			(struct vyoma_grant){ "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_SUBSCRIBE };
	return list.count && ioctl(endpoint, VYOMA_IOC_GRANT, &list) ? vyoma_endpoint_refused() : 0;
}

/* Seals @endpoint with the name and grants of @spec, for the calling process. */
int vyoma_endpoint_register(int endpoint, const struct vyoma_spec *spec)
{
	__cleanup(freep) char *peers = calloc(spec->peers.count + 1, VYOMA_NAME_SIZE);
	struct vyoma_register reg = {
		.peers = spec->peers.count ? (uintptr_t)peers : 0,
		.peer_count = spec->peers.count,
		.flags = spec->flags,
		.inbox = spec->inbox,
		.rate = spec->rate,
		.tag = spec->tag,
		.watchdog_secs = spec->watchdog_secs,
	};
	int err = vyoma_endpoint_grant(endpoint, spec);

	if (err)
		return err;
	if (!peers)
		return vyoma_fail(ENOMEM, "out of memory");
	for (size_t i = 0; i < spec->peers.count; i++)
		snprintf(peers + i * VYOMA_NAME_SIZE, VYOMA_NAME_SIZE, "%s", spec->peers.items[i]);
	memcpy(reg.name, spec->name.text, spec->name.len);
	snprintf(reg.reply_prefix, sizeof(reg.reply_prefix), "%s", spec->reply_prefix ?: "");

	if (!ioctl(endpoint, VYOMA_IOC_REGISTER, &reg))
		return 0;
	if (errno == EADDRINUSE)
		return vyoma_fail(
			errno,
			"the name %s is in use: choose another with --name, or run 'vyomactl kill %s'",
			reg.name, reg.name);
	if (errno == ENOSPC)
		return vyoma_fail(errno, "%d apps are running, which is the limit: stop one first",
				  VYOMA_APPS_MAX);
	return vyoma_endpoint_refused();
}

/* Returns an endpoint with stdio and the grants of @spec, under a name that nobody sees listed. */
int vyoma_endpoint_open_tool_with(const struct vyoma_spec *spec)
{
	struct vyoma_spec tool = *spec;
	int fd = vyoma_endpoint_open(), err;

	tool.flags |= VYOMA_APP_TOOL | VYOMA_APP_STDIO;
	err = fd < 0 ? fd : vyoma_endpoint_register(fd, &tool);
	if (err)
		closep(&fd);
	return err ?: fd;
}

/* The same, for one that can use every line command. */
int vyoma_endpoint_open_tool(void)
{
	return vyoma_endpoint_open_tool_with(&(struct vyoma_spec){ .flags = VYOMA_APP_SHELL });
}

int vyoma_endpoint_end(int endpoint, uint32_t flags)
{
	struct vyoma_end end = { .flags = flags };

	return TEMP_FAILURE_RETRY(ioctl(endpoint, VYOMA_IOC_END, &end)) ? vyoma_endpoint_refused() :
									  0;
}

/* Fails with -ESRCH if the kernel knows of no app, running or dead, with this name. */
int vyoma_endpoint_status(int endpoint, const char *name, struct vyoma_status *status)
{
	*status = (struct vyoma_status){};
	snprintf(status->name, sizeof(status->name), "%s", name);
	if (!ioctl(endpoint, VYOMA_IOC_STATUS, status))
		return 0;
	if (errno == ESRCH)
		return vyoma_fail(errno, "no app is called %s: see 'vyomactl list'", name);
	return vyoma_endpoint_refused();
}

/* Moves @status, which starts as zeroes, to the next app. Returns 1, or 0 after the last. */
int vyoma_endpoint_next(int endpoint, struct vyoma_status *status)
{
	*status = (struct vyoma_status){ .id = status->id };
	if (!ioctl(endpoint, VYOMA_IOC_STATUS, status))
		return 1;
	return errno == ESRCH ? 0 : vyoma_endpoint_refused();
}

/* Fills in @usage, of which the caller has set no more than the buffer. */
static int ask_usage(int endpoint, const char *name, struct vyoma_usage *usage)
{
	memcpy(usage->name, name, strnlen(name, VYOMA_NAME_MAX));
	if (!ioctl(endpoint, VYOMA_IOC_USAGE, usage) || errno == ESRCH)
		return 0;
	return vyoma_endpoint_refused();
}

/* A name that the kernel does not know has used nothing. */
int vyoma_endpoint_usage(int endpoint, const char *name, struct vyoma_usage *usage)
{
	*usage = (struct vyoma_usage){};
	return ask_usage(endpoint, name, usage);
}

/* Adds the patterns to which the app, or its held inbox, is subscribed. */
int vyoma_endpoint_subscriptions(int endpoint, const char *name, struct vyoma_strings *patterns)
{
	const size_t size = (size_t)VYOMA_PATTERNS_MAX * (VYOMA_TOPIC_MAX + 1);
	__cleanup(freep) char *text = vyoma_need(malloc(size + 1));
	struct vyoma_usage usage = { .patterns = (uintptr_t)text, .patterns_size = size };
	int err = ask_usage(endpoint, name, &usage);
	char *rest;

	text[usage.patterns_len] = '\0';
	for (char *each = strtok_r(text, "\n", &rest); each; each = strtok_r(NULL, "\n", &rest))
		vyoma_strings_add(patterns, each);
	return err;
}

/*
 * Moves @kept, which starts as zeroes, to the next kept line, and puts that into @text, which
 * holds VYOMA_TEXT_MAX bytes. Returns 1, or 0 after the last.
 */
int vyoma_endpoint_next_kept(int endpoint, struct vyoma_kept *kept, void *text)
{
	struct vyoma_kept next = { .text = (uintptr_t)text, .text_size = VYOMA_TEXT_MAX };

	memcpy(next.topic, kept->topic, sizeof(next.topic));
	if (ioctl(endpoint, VYOMA_IOC_KEPT, &next))
		return errno == ESRCH ? 0 : vyoma_endpoint_refused();
	*kept = next;
	return 1;
}

/* Fails with -ESRCH if the app, or the instance, is not running. */
int vyoma_endpoint_control(int endpoint, const char *name, struct vyoma_control control)
{
	snprintf(control.name, sizeof(control.name), "%s", name);
	if (!ioctl(endpoint, VYOMA_IOC_CONTROL, &control))
		return 0;
	if (errno == ESRCH)
		return vyoma_fail(errno, "%s is not running: see 'vyomactl list'", name);
	return vyoma_endpoint_refused();
}

/* Fails with -ETIMEDOUT, or with -ESRCH if instance @id has died on the way. */
int vyoma_endpoint_wait(int endpoint, const char *name, uint64_t id, enum vyoma_state state,
			int64_t deadline)
{
	static const char *const states[] = { "gone", "running", "ready" };
	struct vyoma_wait wait = { .state = state, .id = id };

	snprintf(wait.name, sizeof(wait.name), "%s", name);
	do {
		wait.timeout_ms = vyoma_ms_until(deadline);
		if (!ioctl(endpoint, VYOMA_IOC_WAIT, &wait))
			return 0;
	} while (errno == EINTR);
	if (errno == ETIMEDOUT)
		return vyoma_fail(errno, "%s is not %s yet: see 'vyomactl status %s'", name,
				  states[state], name);
	if (errno == ESRCH)
		return vyoma_fail(errno, "%s died before it was %s", name, states[state]);
	return vyoma_endpoint_refused();
}
