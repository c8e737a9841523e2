// SPDX-License-Identifier: MIT
/* Prints what is published. The output is its log, to which Vyoma adds times and a size limit. */

#include <stdio.h>
#include <string.h>

#define TOPIC "VYOMA_TOPIC:"

int main(void)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0)
		if (strstr(line, TOPIC) == line)
			fputs(line + strlen(TOPIC), stdout);
	return 0;
}
