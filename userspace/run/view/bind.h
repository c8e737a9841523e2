/* SPDX-License-Identifier: MIT */
/* The bind mounts of a view, and how they stay in step with the host's mounts. */
#ifndef VYOMA_BIND_H
#define VYOMA_BIND_H

#include "run/view/plan.h"

/* Each returns a mount that is attached nowhere yet, or -1 with errno. */
int bind_text(const struct node *node);
int bind_clone(const struct node *node, const struct mounts *mounts);
int bind_anchor(const struct node *node, const struct mounts *mounts);

/* Whether the view still shows the source of @node, which it was given as @old. */
bool bind_is_current(const struct node *node, const struct node *old);

/* Gives a writable node, and each mount that has reached it, the flags that they should have. */
void bind_refresh(const struct node *node, const struct plan *plan, const struct mounts *mounts);

/* Stops the host's mounts from reaching the anchor of a read-only node whose disk has gone. */
void bind_close_anchor(const struct node *node);

/* Mounts @tree, or moves it, on top of whatever is at @path in the view. */
int bind_attach(int tree, const char *path);

/* Makes a folder, or else an empty file, in a tmpfs of the view. */
int bind_make_entry(const char *path, mode_t mode);

/* Removes that again, and with it all that is mounted there. */
int bind_remove_entry(const char *path);

#endif
