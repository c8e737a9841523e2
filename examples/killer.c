// SPDX-License-Identifier: MIT
/* Kills the app that its argument names, which needs --shell. */

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	char line[512];

	if (argc != 2) {
		fputs("usage: killer NAME\n", stderr);
		return 2;
	}
	printf("@supervisor: watch %s\n", argv[1]);
	printf("@supervisor: kill %s\n", argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		printf("killer got: %s", line);
		if (!strstr(line, "VYOMA_SYSTEM:up:"))
			return !strstr(line, "how=killed");
	}
	return 1;
}
