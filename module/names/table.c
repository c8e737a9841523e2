// SPDX-License-Identifier: GPL-2.0
/*
 * The entry of each name, and the walk over their holders. Senders look names up under RCU,
 * with no lock.
 */

#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>
#include <linux/xarray.h>

#include "names/table.h"
#include "topics/subscriptions.h"

/* Guards changes to the table, and keeps events and watches in their order. */
DEFINE_SPINLOCK(vyoma_names_lock);

/* Moves on, under that lock, whenever the set of running apps changes. */
atomic64_t vyoma_names_generation = ATOMIC64_INIT(1);

static DEFINE_HASHTABLE(table, 12);

/* The holders, for walks that sleep. Tools only reserve an id here. */
static DEFINE_XARRAY_FLAGS(by_id, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
static u32 next_id;

#define RUNNING XA_MARK_1

static DECLARE_WAIT_QUEUE_HEAD(changes);

/* A watch makes an entry, so without a secret key an app could fill another's bucket. */
static hsiphash_key_t hash_key __read_mostly;

void vyoma_names_init(void)
{
	get_random_bytes(&hash_key, sizeof(hash_key));
}

static u32 hash_of(const struct vyoma_name *name)
{
	return hsiphash(name->text, name->len, &hash_key);
}

/* Takes no reference, so the caller is in an RCU section or holds vyoma_names_lock. */
struct vyoma_entry *vyoma_entry_lookup(const struct vyoma_name *name)
{
	struct vyoma_entry *entry;

	hash_for_each_possible_rcu(table, entry, by_name, hash_of(name),
				   lockdep_is_held(&vyoma_names_lock))
		if (vyoma_name_equal(&entry->name, name))
			return entry;
	return NULL;
}

/*
 * Takes vyoma_names_lock, and returns the name's entry, which it makes if need be. The caller
 * ends with vyoma_entry_unlock(). With no memory it returns NULL, and has not locked.
 */
struct vyoma_entry *vyoma_entry_lock(const struct vyoma_name *name)
{
	struct vyoma_entry *fresh __free(kfree) = kzalloc(sizeof(*fresh), GFP_KERNEL_ACCOUNT);
	struct vyoma_entry *entry;

	if (!fresh)
		return NULL;
	spin_lock(&vyoma_names_lock);
	entry = vyoma_entry_lookup(name);
	if (entry)
		return entry;
	refcount_set(&fresh->refs, 1);
	fresh->name = *name;
	INIT_LIST_HEAD(&fresh->kept);
	hash_add_rcu(table, &fresh->by_name, hash_of(name));
	return_ptr(fresh);
}

/* Takes the entry out of the table, unless its name has a holder or a watch. */
void vyoma_entry_prune(struct vyoma_entry *entry)
{
	if (vyoma_entry_holder(entry) || !hlist_empty(&entry->watches))
		return;
	hash_del_rcu(&entry->by_name);
	vyoma_entry_put(entry);
}

void vyoma_entry_unlock(struct vyoma_entry *entry)
{
	vyoma_entry_prune(entry);
	spin_unlock(&vyoma_names_lock);
}

/*
 * Returns a reference to the name's latest holder, running or gone, or NULL. It waits for a name
 * that is changing hands, so a sender that got -ESTALE can look again without spinning. Under
 * PREEMPT_RT that sender may have preempted the task that moves the name, and now lends it its
 * priority.
 */
struct vyoma_app *vyoma_names_find(const struct vyoma_name *name)
{
	struct vyoma_entry *entry;
	struct vyoma_app *app;

	guard(rcu)();
	entry = vyoma_entry_lookup(name);
	app = entry ? vyoma_app_follow(&entry->holder) : NULL;
	if (unlikely(app && READ_ONCE(app->inbox.moved))) {
		vyoma_app_put(app);
		scoped_guard(spinlock, &vyoma_names_lock)
			app = vyoma_app_get(vyoma_entry_holder(entry));
	}
	return app;
}

/* The same, but never a tool. */
struct vyoma_app *vyoma_names_find_app(const struct vyoma_name *name)
{
	struct vyoma_app *app = vyoma_names_find(name);

	if (!app || app->role == VYOMA_ROLE_APP)
		return app;
	vyoma_app_put(app);
	return NULL;
}

/* Returns a reference to the one that @app has handed over to, and that has its name, or NULL. */
struct vyoma_app *vyoma_names_find_heir(struct vyoma_app *app)
{
	struct vyoma_app *holder = vyoma_names_find(&app->name);

	if (holder && holder != app && vyoma_app_lineage(holder) == vyoma_app_lineage(app))
		return holder;
	vyoma_app_put(holder);
	return NULL;
}

/* Returns a reference to the first app after *@id, and moves *@id to it. */
struct vyoma_app *vyoma_names_next(unsigned long *id)
{
	struct vyoma_app *app;

	guard(rcu)();
	do {
		app = xa_find_after(&by_id, id, ULONG_MAX, XA_PRESENT);
	} while (app && !refcount_inc_not_zero(&app->refs));
	return app;
}

/* The same for up to @max running apps, in one walk. Returns how many. */
unsigned int vyoma_names_running(unsigned long *id, struct vyoma_app **apps, unsigned int max)
{
	XA_STATE(xas, &by_id, *id + 1);
	unsigned int count = 0;
	struct vyoma_app *app;

	guard(rcu)();
	xas_for_each_marked(&xas, app, ULONG_MAX, RUNNING) {
		if (xas_retry(&xas, app) || !refcount_inc_not_zero(&app->refs))
			continue;
		*id = xas.xa_index;
		apps[count++] = app;
		if (count == max)
			break;
	}
	return count;
}

/* The same for one, under vyoma_names_lock and so with no reference. */
struct vyoma_app *vyoma_names_next_running(unsigned long *id)
{
	lockdep_assert_held(&vyoma_names_lock);
	return xa_find_after(&by_id, id, ULONG_MAX, RUNNING);
}

/* Gives @app an id, and a slot that nothing later has to allocate. */
int vyoma_names_alloc_id(struct vyoma_app *app)
{
	int err = xa_alloc_cyclic(&by_id, &app->id, NULL, xa_limit_31b, &next_id, GFP_KERNEL);

	return min(err, 0);
}

void vyoma_names_free_id(struct vyoma_app *app)
{
	xa_erase(&by_id, app->id);
}

/* Makes @app, which can be NULL, the holder. The one before keeps its id, but leaves the walks. */
void vyoma_entry_set_holder(struct vyoma_entry *entry, struct vyoma_app *app)
{
	struct vyoma_app *old = vyoma_entry_holder(entry);

	rcu_assign_pointer(entry->holder, vyoma_app_get(app));
	vyoma_topics_pass(old, app);
	if (app && app->role == VYOMA_ROLE_APP) {
		xa_store(&by_id, app->id, app, GFP_NOWAIT);
		if (!app->gone)
			xa_set_mark(&by_id, app->id, RUNNING);
		atomic64_inc(&vyoma_names_generation);
	}
	if (old && old->role == VYOMA_ROLE_APP) {
		vyoma_names_mark_gone(old);
		xa_store(&by_id, old->id, NULL, GFP_NOWAIT);
	}
	vyoma_app_put(old);
}

void vyoma_names_mark_gone(struct vyoma_app *app)
{
	xa_clear_mark(&by_id, app->id, RUNNING);
	atomic64_inc(&vyoma_names_generation);
}

void vyoma_names_wake_waiters(void)
{
	wake_up_interruptible_all(&changes);
}

/*
 * Returns 1 if the name is in @state, 0 if not, and -ESRCH if it never will be. With the lock, an
 * app that runs has its subscriptions too, and one that is gone has its death on record.
 */
static int reached(const struct vyoma_name *name, u64 id, enum vyoma_state state)
{
	enum vyoma_state now = VYOMA_STATE_GONE;

	scoped_guard(spinlock, &vyoma_names_lock) {
		struct vyoma_entry *entry = vyoma_entry_lookup(name);
		struct vyoma_app *app = entry ? vyoma_entry_holder(entry) : NULL;

		if (app && (!id || app->id == id))
			now = vyoma_app_state(app);
	}
	if (now != VYOMA_STATE_GONE)
		return state != VYOMA_STATE_GONE && now >= state;
	if (state == VYOMA_STATE_GONE)
		return 1;
	return id ? -ESRCH : 0;
}

int vyoma_names_wait(const struct vyoma_name *name, u64 id, enum vyoma_state state, long timeout)
{
	int verdict = 0;

	timeout = wait_event_interruptible_timeout(changes, (verdict = reached(name, id, state)),
						   timeout);
	/* Not restarted, since the timeout would begin again. */
	if (timeout < 0)
		return -EINTR;
	if (!verdict)
		return -ETIMEDOUT;
	return min(verdict, 0);
}

void vyoma_names_destroy(void)
{
	xa_destroy(&by_id);
}
