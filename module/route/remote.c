// SPDX-License-Identifier: GPL-2.0
/*
 * The apps of other boxes, as senders. Each is an app here with the name NAME@BOX and no process,
 * so "@reply:", show_sender and calls need to know nothing of boxes. It lasts for as long as a line,
 * a call or a reply target refers to it, and what it does is counted for the link.
 */

#include <linux/rbtree.h>
#include <linux/slab.h>

#include "names/lifecycle.h"
#include "route/remote.h"

#define SWEEP_MIN 16U

/* Under the write lock of the link's endpoint. */
struct vyoma_remotes {
	struct rb_root by_name;
	unsigned int count;
	unsigned int sweep_at; /* twice what the last sweep left, so that sweeps are rare */
};

struct remote {
	struct rb_node node;
	struct vyoma_app *app; /* holds a reference */
};

static struct remote *remote_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct remote, node);
}

static int compare_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, remote_at(node)->app->name.text);
}

static bool before(struct rb_node *a, const struct rb_node *b)
{
	return compare_name(remote_at(a)->app->name.text, b) < 0;
}

static void forget(struct vyoma_remotes *remotes, struct remote *remote)
{
	rb_erase(&remote->node, &remotes->by_name);
	remotes->count--;
	vyoma_app_put(remote->app);
	kfree(remote);
}

static void sweep(struct vyoma_remotes *remotes)
{
	struct rb_node *node, *next;

	for (node = rb_first(&remotes->by_name); node; node = next) {
		next = rb_next(node);
		if (refcount_read(&remote_at(node)->app->refs) == 1)
			forget(remotes, remote_at(node));
	}
	remotes->sweep_at = clamp_t(u32, 2 * remotes->count, SWEEP_MIN, VYOMA_REMOTES_MAX);
}

static struct vyoma_app *add(struct vyoma_remotes *remotes, struct vyoma_app *link,
			     const struct vyoma_name *address)
{
	struct remote *remote __free(kfree) = kmalloc(sizeof(*remote), GFP_KERNEL_ACCOUNT);
	struct vyoma_app *app = remote ? vyoma_app_new() : NULL;

	if (!app)
		return ERR_PTR(-ENOMEM);
	app->name = *address;
	app->flags = VYOMA_APP_STDIO;
	app->ancestor = vyoma_app_get(link);
	app->entry = link->entry;
	refcount_inc(&app->entry->refs);
	app->inbox.closed = VYOMA_DROP_NOT_RUNNING;
	app->role = VYOMA_ROLE_REMOTE;
	remote->app = app;
	rb_add(&no_free_ptr(remote)->node, &remotes->by_name, before);
	remotes->count++;
	return app;
}

/* Takes no reference: the app lasts until the next call. With -EAGAIN, too many are in use. */
struct vyoma_app *vyoma_remote_find(struct vyoma_endpoint *link, const struct vyoma_name *address)
{
	struct vyoma_remotes *remotes;
	struct remote *remote;

	lockdep_assert_held(&link->write_lock);
	if (!link->remotes)
		link->remotes = kzalloc(sizeof(*remotes), GFP_KERNEL_ACCOUNT);
	remotes = link->remotes;
	if (!remotes)
		return ERR_PTR(-ENOMEM);
	remote = remote_at(rb_find(address->text, &remotes->by_name, compare_name));
	if (remote)
		return remote->app;
	if (remotes->count >= remotes->sweep_at)
		sweep(remotes);
	return remotes->count < VYOMA_REMOTES_MAX ? add(remotes, link->app, address) :
						    ERR_PTR(-EAGAIN);
}

void vyoma_remotes_free(struct vyoma_remotes *remotes)
{
	while (remotes && remotes->count)
		forget(remotes, remote_at(remotes->by_name.rb_node));
	kfree(remotes);
}
