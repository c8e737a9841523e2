/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LIB_CLIENT_H
#define VYOMA_LIB_CLIENT_H

/*
 * As vyoma_call(), or as vyoma_send() if @reply is NULL. A relay does it for the caller at the
 * other end of the socket @caller, and gives up once that has hung up. For all others that is -1.
 */
int vyoma_exchange(const char *name, const char *text, int timeout_ms, char **reply, int caller);

#endif
