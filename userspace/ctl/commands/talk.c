// SPDX-License-Identifier: MIT
/* send and call. */

#include "ctl/commands/talk.h"
#include "ctl/view/print.h"
#include "ctl/view/request.h"

int ctl_send(const struct request *req)
{
	__cleanup(freep) char *text = text_args(req, 1);
	struct vyoma_name name = peer_arg(req, 0);

	must(vyoma_send(name.text, text, vyoma_ms_until(req->deadline)));
	return 0;
}

int ctl_call(const struct request *req)
{
	__cleanup(freep) char *text = text_args(req, 1), *reply = NULL;
	struct vyoma_name name = peer_arg(req, 0);
	size_t len = must(vyoma_call(name.text, text, vyoma_ms_until(req->deadline), &reply));

	if (req->options & OPT_JSON)
		json_print(
			json_pack("{s:o}", "reply", reply ? json_text(reply, len) : json_null()));
	else if (reply)
		print_app_line(reply, len);
	return 0;
}
