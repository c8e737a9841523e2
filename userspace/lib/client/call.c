// SPDX-License-Identifier: MIT
/*
 * vyoma_call() sends a plain line, and not a call with a tag. So an app that has show_sender reads
 * "@SENDER: text", and answers by name.
 *
 * For another box it makes a true call. No death can be watched there, and a plain line would wait
 * in the spool, to be acted on long after we had reported a failure.
 */

#include "lib/base/util.h"
#include "lib/client/client.h"

/* Returns the length of *@reply, which is NULL for a line command that has no answer. */
int vyoma_call(const char *name, const char *text, int timeout_ms, char **reply)
{
	struct vyoma_connection *conn = NULL;
	int result;

	*reply = NULL;
	if (!strchr(name, '@'))
		return vyoma_exchange(name, text, timeout_ms, reply, -1);
	result = vyoma_connection_new(&conn);
	result = result ?: vyoma_connection_call(conn, name, text, timeout_ms, reply);
	vyoma_connection_free(conn);
	return result;
}
