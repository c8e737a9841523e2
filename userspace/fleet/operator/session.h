/* SPDX-License-Identifier: MIT */
/* The operator's connection to the broker, for code that waits for one thing after another. */
#ifndef VYOMA_FLEET_SESSION_H
#define VYOMA_FLEET_SESSION_H

#include "lib/config/link_settings.h"

/* Fails as soon as one attempt has. Each later wait for the broker ends after @patience_ms. */
int session_start(const struct vyoma_link_settings *settings, int64_t patience_ms);

/* Waits until the connection is back, if it has been lost. */
int session_resume(void);

/* Counts the connections. The broker may have lost anything between two of them. */
unsigned int session_number(void);

/* Runs the loop until session_wake(), or until @deadline. */
void session_wait(int64_t deadline);
void session_wake(void);

/* Counts the calls of session_wake(), which may come within any wait here. */
unsigned int session_wakes(void);

/* Never waits. Its outcome counts in session_flush(). */
void session_post(const char *topic, const void *payload, size_t len, bool retain);

/* The same, once there is room for it. */
int session_publish(const char *topic, const void *payload, size_t len, bool retain);

/* Waits until the broker has all that was published. -ENOTCONN: some of that may be lost. */
int session_flush(void);

/* Fails if the broker has refused a message. */
int session_refusal(void);

#endif
