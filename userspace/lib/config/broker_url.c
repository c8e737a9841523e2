// SPDX-License-Identifier: MIT

#include <arpa/inet.h>
#include <ctype.h>

#include "lib/base/text.h"
#include "lib/config/broker_url.h"

#define MQTT_PORT 1883
#define MQTTS_PORT 8883
#define HOST_MAX 253
#define PREFIX_MAX 128

#define WORD_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* It does not quote the URL, which may have a password in it. */
static int refuse(const char *why)
{
	return vyoma_fail(EINVAL, "the broker's URL %s", why);
}

static int check_name(const char *host)
{
	struct in_addr address;

	if (!*host)
		return refuse("has no host: write it like \"mqtts://hub.example.org:8883\"");
	if (host[strspn(host, WORD_CHARS)] || *host == '.' || strstr(host, "..") ||
	    strlen(host) > HOST_MAX)
		return refuse(
			"has no legal host: use up to 253 ASCII letters, digits, '-' and single dots");
	/* The C library would take 010.0.0.1 for 8.0.0.1, and 10.1 for 10.0.0.1. */
	if (!host[strspn(host, "0123456789.")] && inet_pton(AF_INET, host, &address) != 1)
		return refuse("has no legal address: give four numbers, like 192.0.2.7");
	return 0;
}

/* Cuts "HOST:PORT" or "[ADDRESS]:PORT" in two. *@port is NULL if there is none. */
static int split(char **host, char **port)
{
	struct in6_addr address;
	char *end;

	if (**host != '[') {
		if (strchr(*host, ':') != strrchr(*host, ':'))
			return refuse(
				"has several colons: put an IPv6 address in brackets, like [2001:db8::7]");
		*port = *host;
		strsep(port, ":");
		return check_name(*host);
	}
	end = strchr(++*host, ']');
	if (end)
		*end++ = '\0';
	if (!end || (*end && *end != ':') || inet_pton(AF_INET6, *host, &address) != 1)
		return refuse("has no legal IPv6 address: write it like [2001:db8::7]:8883");
	*port = *end ? end + 1 : NULL;
	return 0;
}

int vyoma_broker_url_parse(struct vyoma_link_settings *settings, const char *url)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(url));
	char *host, *port, *path;
	uint64_t number;
	int err;

	for (char *c = copy; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	settings->tls = VYOMA_STARTS(copy, strlen(copy), "mqtts://");
	if (!settings->tls && !VYOMA_STARTS(copy, strlen(copy), "mqtt://"))
		return refuse(
			"must begin with mqtts://, or mqtt:// for no TLS: write it like \"mqtts://hub.example.org:8883\"");
	if (strchr(copy, '@'))
		return refuse("has a login in it: give the user and a password file apart from it");
	path = strchr(copy, '/') + 2;
	host = strsep(&path, "/");
	if (path && *path)
		return refuse("has a path: end it after the port, and give that as the prefix");
	err = split(&host, &port);
	if (err)
		return err;
	number = settings->tls ? MQTTS_PORT : MQTT_PORT;
	if (port && (vyoma_parse_number(&number, port, UINT16_MAX) || !number))
		return refuse("has no legal port: give a number from 1 to 65535, or leave it out");
	settings->port = (uint16_t)number;
	free(settings->host);
	settings->host = vyoma_need(strdup(host));
	return 0;
}

bool vyoma_host_is_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return vyoma_same_host(host, "::1") || !strcasecmp(host, "localhost");
}

/* Its letter case is kept, since a broker and its rules tell the cases apart. */
int vyoma_broker_prefix_check(const char *prefix)
{
	size_t len = strlen(prefix);

	if (len && len <= PREFIX_MAX && strspn(prefix, WORD_CHARS "/") == len && prefix[0] != '/' &&
	    prefix[len - 1] != '/' && !strstr(prefix, "//"))
		return 0;
	return vyoma_fail(
		EINVAL,
		"the prefix must be up to %d letters, digits, '-', '_' and '.', with single slashes between its levels: write it like \"acme/plants\"",
		PREFIX_MAX);
}
