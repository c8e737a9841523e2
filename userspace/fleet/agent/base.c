// SPDX-License-Identifier: MIT

#include <poll.h>
#include <stdarg.h>

#include "fleet/agent/base.h"
#include "lib/base/log.h"

#define LINK_PATIENCE_MS 5000

struct agent agent;

void tell_link(const char *word, const char *text)
{
	/* The first newline ends whatever was cut short before. */
	__cleanup(freep) char *line = vyoma_format("\n%s %s\n", word, text);
	struct pollfd room = { .fd = STDOUT_FILENO, .events = POLLOUT };
	int64_t deadline = vyoma_deadline(LINK_PATIENCE_MS);
	size_t len = strlen(line);

	for (size_t at = 0; at < len && poll(&room, 1, vyoma_ms_until(deadline)) > 0;) {
		ssize_t done = write(STDOUT_FILENO, line + at, len - at);

		if (done < 0 && errno != EAGAIN)
			return;
		at += done > 0 ? done : 0;
	}
}

void tell_log(const char *format, ...)
{
	char text[1024] = "fleet: ";
	va_list args;

	va_start(args, format);
	vsnprintf(text + strlen(text), sizeof(text) - strlen(text), format, args);
	va_end(args);
	vyoma_log_once(agent.log, agent.log_size, text);
}
