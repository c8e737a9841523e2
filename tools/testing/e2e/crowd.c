// SPDX-License-Identifier: MIT
/*
 * Holds the names app-001 to app-COUNT, at far less cost than a runner for each. None
 * reads. At each line on stdin, every one of them sends a line to the next.
 */

#include <err.h>

#include "lib/base/text.h"
#include "lib/client/endpoint.h"

int main(int argc, char **argv)
{
	static int endpoints[9999];
	uint64_t count;
	char line[64];

	if (argc != 2 || vyoma_parse_number(&count, argv[1], ARRAY_SIZE(endpoints)))
		errx(2, "usage: crowd COUNT");
	for (unsigned int i = 0; i < count; i++) {
		struct vyoma_spec spec = { .flags = VYOMA_APP_STDIO, .inbox = VYOMA_INBOX_MIN };

		spec.name.len = sprintf(spec.name.text, "app-%03u", i + 1);
		endpoints[i] = vyoma_endpoint_open();
		if (endpoints[i] < 0 || vyoma_endpoint_register(endpoints[i], &spec))
			errx(1, "%s", vyoma_error());
	}
	while (fgets(line, sizeof(line), stdin))
		for (unsigned int i = 0; i < count; i++) {
			int len = sprintf(line, "@app-%03u: x\n",
					  (unsigned int)((i + 1) % count) + 1);

			if (vyoma_write_all(endpoints[i], line, len))
				errx(1, "%s", vyoma_error());
		}
	return 0;
}
