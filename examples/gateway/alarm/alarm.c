// SPDX-License-Identifier: MIT
/* Publishes "ok", "overload" or "no-reading" each time that the state of the power changes. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POWER "VYOMA_TOPIC:meter/power:"
#define DOWN "VYOMA_SYSTEM:down:meter "

int main(int argc, char **argv)
{
	const char *state, *published = "";
	char *line = NULL, *end;
	long limit = strtol(argc == 2 ? argv[1] : "", &end, 10);
	size_t size = 0;
	int watts;

	if (limit <= 0 || *end) {
		fputs("usage: alarm MOST-WATTS\n", stderr);
		return 2;
	}
	/* A driver that has gone cannot say so itself. */
	puts("@supervisor: watch meter");
	while (getline(&line, &size, stdin) > 0) {
		if (sscanf(line, POWER "%d", &watts) == 1)
			state = watts > limit ? "overload" : "ok";
		else if (strstr(line, POWER) == line || strstr(line, DOWN) == line)
			state = "no-reading";
		else
			continue;
		if (strcmp(state, published) != 0)
			printf("@/alarm/power: %s\n", state);
		published = state;
	}
	return 0;
}
