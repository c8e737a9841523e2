// SPDX-License-Identifier: MIT
/* Uses libvyoma by its public header alone. Needs pong to be running. */

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <vyoma.h>

int main(void)
{
	struct vyoma_watch *watch = NULL;
	struct vyoma_seen seen;
	unsigned char bytes[64];
	char *reply;

	assert(vyoma_watch_new(&watch, VYOMA_WATCH_EVENTS | VYOMA_WATCH_MESSAGES) == 0);
	assert(vyoma_watch_next(watch, &seen, 0) == -ETIMEDOUT);
	assert(vyoma_call("pong", "one", 10000, &reply) == 11 && !strcmp(reply, "pong to one"));
	free(reply);
	assert(vyoma_send("nobody", "two", 0) == -ESRCH);
	assert(strstr(vyoma_error(), "nobody is not running"));
	assert(vyoma_command("\1Xpong", 6, bytes, sizeof(bytes), -1) == 24 && bytes[0] == 0);
	assert(vyoma_command("\1M", 2, bytes, sizeof(bytes), -1) > 1 && bytes[0] == 1);
	assert(vyoma_send("supervisor", "kill pong", -1) == 0);

	do
		assert(vyoma_watch_next(watch, &seen, 10000) == 0);
	while (strcmp(seen.name, "pong") != 0);
	assert(seen.type == VYOMA_SEEN_MESSAGE && !strcmp(seen.text, "pong to one"));
	do
		assert(vyoma_watch_next(watch, &seen, 10000) == 0);
	while (seen.type != VYOMA_SEEN_EVENT);
	assert(strstr(seen.text, " death pong how=killed signal=9 by=library"));
	vyoma_watch_free(watch);
	return 0;
}
