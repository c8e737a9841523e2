// SPDX-License-Identifier: MIT
/* Answers to commands. */

#include "daemon/base/blocking.h"
#include "daemon/base/reply.h"
#include "daemon/base/settings.h"
#include "lib/base/log.h"

/* The client may have given up, and that is no matter. */
void reply_bytes(uint64_t id, enum vyoma_verdict verdict, const void *body, size_t len)
{
	struct vyoma_frame frame = { .id = id, .type = VYOMA_FRAME_COMMAND };
	size_t fits = len < VYOMA_REPLY_MAX ? len : VYOMA_REPLY_MAX - 1;
	size_t size = sizeof(frame) + 1 + fits;
	__cleanup(freep) __u8 *bytes = vyoma_need(malloc(size));
	struct vyoma_bytes out = { .data = bytes, .size = size };

	vyoma_put(&out, &frame, sizeof(frame));
	vyoma_put(&out, &(__u8){ verdict }, 1);
	vyoma_put(&out, body, fits);
	vyoma_write_all(vyomad.supervisor, bytes, size);
}

void reply_text(uint64_t id, enum vyoma_verdict verdict, const char *text)
{
	reply_bytes(id, verdict, text, strlen(text));
}

/* For a result in the library's convention. */
void reply_result(uint64_t id, int err, const char *body)
{
	/* The client may look in a log next, for what we have just noted there. */
	if (vyoma_log_backlog())
		BLOCKING(vyoma_log_sync());
	reply_text(id, err ? VYOMA_REPLY_FAILED : VYOMA_REPLY_OK, err ? vyoma_error() : body);
}
