// SPDX-License-Identifier: MIT
/* A server: answers every line to whoever sent it. */

#include <stdio.h>

int main(void)
{
	char line[256];

	while (fgets(line, sizeof(line), stdin))
		printf("@reply: pong to %s", line);
	return 0;
}
