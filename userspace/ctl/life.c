// SPDX-License-Identifier: MIT
/* wait and kill. */

#include "client.h"
#include "ctl.h"
#include "endpoint.h"

int ctl_wait(const struct request *req)
{
	struct vyoma_name name = name_arg(req, 0);
	enum vyoma_state state = VYOMA_STATE_RUNNING;

	if (req->options & OPT_READY && req->options & OPT_GONE)
		errx(EXIT_USAGE, "wait takes --ready or --gone, not both");
	if (vyoma_name_reserved(&name))
		errx(EXIT_FAILURE, "%s is not the name of an app", name.text);
	if (req->options & OPT_READY)
		state = VYOMA_STATE_READY;
	if (req->options & OPT_GONE)
		state = VYOMA_STATE_GONE;
	must(vyoma_endpoint_wait(must(vyoma_endpoint_open()), name.text, 0, state, req->deadline));
	return 0;
}

int ctl_kill(const struct request *req)
{
	struct vyoma_name name = name_arg(req, 0);
	__cleanup(freep) char *command = vyoma_format("kill %s", name.text);
	int endpoint = must(vyoma_endpoint_open());
	struct vyoma_status status;

	must(vyoma_endpoint_status(endpoint, name.text, &status));
	must(vyoma_send("supervisor", command, vyoma_ms_until(req->deadline)));
	/* By instance, since a successor may have the name by the time that we look. */
	must(vyoma_endpoint_wait(endpoint, name.text, status.id, VYOMA_STATE_GONE, req->deadline));
	return 0;
}
