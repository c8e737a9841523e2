/* SPDX-License-Identifier: MIT */
/* A broker's URL and its prefix, as people write them in [link] or on a command line. */
#ifndef VYOMA_BROKER_URL_H
#define VYOMA_BROKER_URL_H

#include "lib/config/link_settings.h"

#define VYOMA_PREFIX_DEFAULT "vyoma"

/* Sets the host, port and tls of @settings, from "mqtts://HOST:PORT" or "mqtt://HOST:PORT". */
int vyoma_broker_url_parse(struct vyoma_link_settings *settings, const char *url);

/* Whether what is sent to @host stays on this machine. */
bool vyoma_host_is_loopback(const char *host);

int vyoma_broker_prefix_check(const char *prefix);

#endif
