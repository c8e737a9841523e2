// SPDX-License-Identifier: MIT
/*
 * puppet VERSION [LINE...]: prints the lines, and later the rest of each message that has "do @".
 * It logs all else that it reads, and hands over with no state.
 * Two LINEs are faults: "hang" and "exit".
 */

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char line[256];

	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[i], "hang"))
			sleep(1000);
		if (!strcmp(argv[i], "exit"))
			return 1;
		puts(argv[i]);
	}
	while (fgets(line, sizeof(line), stdin)) {
		const char *order = strstr(line, "do @");

		if (!strcmp(line, "VYOMA_HANDOVER:offer\n"))
			return puts("@supervisor: done") < 0;
		if (order)
			fputs(order + strlen("do "), stdout);
		else if (strcmp(line, "VYOMA_HANDOVER:done\n") != 0)
			printf("%s %s", argv[1], line);
	}
	return 0;
}
