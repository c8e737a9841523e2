// SPDX-License-Identifier: GPL-2.0
/* The end of an app's life, and what all apps share. */

#include <linux/pid.h>
#include <linux/slab.h>

#include "core/app.h"
#include "core/call.h"

struct workqueue_struct *vyoma_workqueue;
unsigned int vyoma_live_apps;

/* The inbox is empty by now, since whoever purged it held a reference until it was done. */
void vyoma_app_free(struct vyoma_app *app)
{
	vyoma_app_put(app->ancestor);
	vyoma_app_put(app->runner);
	vyoma_app_put(app->device);
	vyoma_entry_put(app->entry);
	if (app->topics)
		vyoma_tree_free(app->topics->grants);
	kfree(app->topics);
	if (app->spare_call)
		kfree(app->spare_call->failure);
	kfree(app->spare_call);
	put_pid(app->pid);
	kfree_rcu(app, rcu);
}
