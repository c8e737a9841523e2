// SPDX-License-Identifier: MIT
/* The arguments of a command line, as names and text. */

#include "ctl/view/request.h"
#include "lib/base/text.h"

struct vyoma_name name_arg(const struct request *req, int index)
{
	struct vyoma_name name;

	if (vyoma_parse_name(&name, req->args[index]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	return name;
}

struct vyoma_name peer_arg(const struct request *req, int index)
{
	struct vyoma_name peer;

	if (vyoma_parse_peer(&peer, req->args[index]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	return peer;
}

struct vyoma_strings name_args(const struct request *req)
{
	struct vyoma_strings names = {};

	for (int i = 0; i < req->arg_count; i++)
		if (!vyoma_strings_has(&names, name_arg(req, i).text))
			vyoma_strings_add(&names, name_arg(req, i).text);
	return names;
}

struct vyoma_pattern pattern_arg(const char *text)
{
	struct vyoma_pattern pattern;

	if (vyoma_parse_pattern(&pattern, text))
		errx(EXIT_USAGE, "%s", vyoma_error());
	return pattern;
}

/* The arguments from @first on, with a space between each two. */
char *text_args(const struct request *req, int first)
{
	char *text = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	for (int i = first; i < req->arg_count; i++)
		fprintf(out, i > first ? " %s" : "%s", req->args[i]);
	fclose(out);
	return vyoma_need(text);
}
