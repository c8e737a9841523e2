// SPDX-License-Identifier: MIT
/* send and call. */

#include "client.h"
#include "print.h"
#include "text.h"

/* The words after the name, with a space between each two. */
static char *text_arg(const struct request *req)
{
	char *text = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	for (int i = 1; i < req->arg_count; i++)
		fprintf(out, i > 1 ? " %s" : "%s", req->args[i]);
	fclose(out);
	return vyoma_need(text);
}

int ctl_send(const struct request *req)
{
	__cleanup(freep) char *text = text_arg(req);
	struct vyoma_name name = name_arg(req, 0);

	must(vyoma_send(name.text, text, vyoma_ms_until(req->deadline)));
	return 0;
}

int ctl_call(const struct request *req)
{
	__cleanup(freep) char *text = text_arg(req), *reply = NULL, *shown = NULL;
	struct vyoma_name name = name_arg(req, 0);
	size_t len = must(vyoma_call(name.text, text, vyoma_ms_until(req->deadline), &reply));

	if (req->options & OPT_JSON) {
		json_print(
			json_pack("{s:o}", "reply", reply ? json_text(reply, len) : json_null()));
	} else if (reply && isatty(STDOUT_FILENO)) {
		shown = vyoma_escape(reply, len);
		puts(shown);
	} else if (reply) {
		fwrite(reply, 1, len, stdout);
		putchar('\n');
	}
	return 0;
}
