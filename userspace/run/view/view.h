/* SPDX-License-Identifier: MIT */
/* The files that a sandboxed native app sees. For any other app these do nothing. */
#ifndef VYOMA_VIEW_H
#define VYOMA_VIEW_H

#include <poll.h>

#include "lib/base/spec.h"

#define VIEW_FDS 2

/* Takes over the real path of a manifest that is run by hand. */
void view_set_manifest(char *path);

/* For a process with no threads. It exits if it cannot. */
void view_create(struct vyoma_spec *spec);

/* The first says what to poll, and until when. The second then keeps the view in step. */
int64_t view_poll_for(struct pollfd fds[VIEW_FDS]);
void view_follow(const struct pollfd fds[VIEW_FDS]);

/* Returns a sentence if the view has become incomplete, or complete again, since the last call. */
const char *view_news(void);

/* Removes all that the last instance has left. Returns whether the view is fit for the next. */
bool view_reset(void);

/* For the app's process. It exits if it cannot. */
void view_enter(const struct vyoma_spec *spec);

#endif
