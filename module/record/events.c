// SPDX-License-Identifier: GPL-2.0
/*
 * The record of what happened.
 *
 * Drops and stalls are the events that an app can cause at will. They have a
 * ring of their own, so that no flood of them pushes a death out.
 */

#include <linux/hash.h>
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/vmalloc.h>
#include <linux/vyoma_text.h>

#include "record/events.h"
#include "record/netlink.h"

#define MAIN_SIZE 1024
#define NOISE_SIZE 256
#define LINE_SIZE (64 + VYOMA_NAME_MAX + VYOMA_NAME_MAX + 64)

/* Like drops add to one event for this long. */
#define COALESCE_NS (10ULL * NSEC_PER_SEC)

/* In that time, a sender's drops to more targets than this are lumped as "to=*". */
#define TARGETS_MAX 16

enum event_kind {
	SPAWN,
	DEATH,
	USB_ADD,
	USB_REMOVE,
	DRIVER,
	STALL,
	DROP
};

struct event {
	u64 seq;
	u64 uptime_ns;
	enum event_kind kind;
	char name[VYOMA_NAME_MAX + 1];
	union {
		pid_t pid;
		struct vyoma_death death;
		struct {
			u16 vid, pid;
			char host[32];
			enum vyoma_device_event code; /* DRIVER */
		} usb;
		struct {
			u64 count;
			u32 sender;
			enum vyoma_drop reason;
			char to[VYOMA_NAME_MAX + 2];
		} line;
	};
};

struct ring {
	struct event *slots;
	unsigned int size, next, count;
};

/*
 * A drop like a recent one takes only the lock of that event's slot in the noise ring, and adds
 * to its count. All else in a slot is written under both its lock and events_lock.
 */
static spinlock_t noise_locks[NOISE_SIZE];

/* The slot in which each kind of drop was last counted, by a hash. It is only a guess. */
#define HINT_BITS 10
static u8 hints[1 << HINT_BITS];

static DEFINE_SPINLOCK(events_lock); /* guards all below */
static struct ring main_ring = { .size = MAIN_SIZE }, noise_ring = { .size = NOISE_SIZE };
static u64 last_seq;

/* The event that is @age steps before the newest. */
static struct event *ring_at(const struct ring *ring, unsigned int age)
{
	return &ring->slots[(ring->next + ring->size - 1 - age) % ring->size];
}

static spinlock_t *lock_of(const struct event *noise)
{
	return &noise_locks[noise - noise_ring.slots];
}

/* For a drop or a stall, the caller holds the lock of the noise ring's next slot too. */
static struct event *record(enum event_kind kind, const char *name)
{
	struct ring *ring = kind == DROP || kind == STALL ? &noise_ring : &main_ring;
	struct event *event = &ring->slots[ring->next];

	lockdep_assert_held(&events_lock);
	ring->next = (ring->next + 1) % ring->size;
	ring->count = min(ring->count + 1, ring->size);
	*event = (struct event){ .seq = ++last_seq,
				 .uptime_ns = ktime_get_boottime_ns(),
				 .kind = kind };
	strscpy(event->name, name);
	return event;
}

/* Writes at most LINE_SIZE bytes. */
static size_t format(char *out, const struct event *event, bool privileged)
{
	static const char *const kinds[] = {
		[SPAWN] = "spawn",	     [DEATH] = "death", [USB_ADD] = "usb-add",
		[USB_REMOVE] = "usb-remove", [STALL] = "stall", [DROP] = "drop",
	};
	u32 ns;
	u64 secs = div_u64_rem(event->uptime_ns, NSEC_PER_SEC, &ns);
	char *p = out;

	p += sprintf(p, "%llu %llu.%03lu %s %s ", event->seq, secs, ns / NSEC_PER_MSEC,
		     event->kind == DRIVER ? vyoma_device_event_word(event->usb.code) :
					     kinds[event->kind],
		     event->name);
	switch (event->kind) {
	case SPAWN:
		p += sprintf(p, "pid=%d", event->pid);
		break;
	case DEATH:
		p += vyoma_death_text(p, &event->death, privileged);
		break;
	case USB_ADD:
	case USB_REMOVE:
		p += sprintf(p, "id=%04x:%04x host=%s", event->usb.vid, event->usb.pid,
			     event->usb.host);
		break;
	case DRIVER:
		if (event->usb.vid || event->usb.pid)
			p += sprintf(p, "id=%04x:%04x", event->usb.vid, event->usb.pid);
		else
			p--; /* nothing follows the name */
		break;
	case STALL:
		p += sprintf(p, "to=%s", event->line.to);
		break;
	case DROP:
		p += sprintf(p, "to=%s reason=%s count=%llu", event->line.to,
			     vyoma_drop_word(event->line.reason), event->line.count);
		break;
	}
	*p++ = '\n';
	return p - out;
}

/* Multicasts an event that is now filled in. The lock keeps them in order. */
static void publish(const struct event *event)
{
	static char line[LINE_SIZE];

	lockdep_assert_held(&events_lock);
	if (vyoma_netlink_wants_events())
		vyoma_netlink_event(event->name,
				    event->kind == DROP || event->kind == STALL ? event->line.to :
										  NULL,
				    line, format(line, event, false) - 1);
}

void vyoma_event_spawn(const struct vyoma_app *app)
{
	struct event *event;

	guard(spinlock)(&events_lock);
	event = record(SPAWN, app->name.text);
	event->pid = pid_nr(app->pid);
	publish(event);
}

void vyoma_event_death(const struct vyoma_app *app)
{
	struct event *event;

	guard(spinlock)(&events_lock);
	event = record(DEATH, app->name.text);
	event->death = app->death;
	publish(event);
}

void vyoma_event_stall(const struct vyoma_app *from, const struct vyoma_app *to)
{
	struct event *event;

	guard(spinlock)(&events_lock);
	guard(spinlock)(&noise_locks[noise_ring.next]);
	event = record(STALL, from->name.text);
	strscpy(event->line.to, to->name.text);
	publish(event);
}

/* Returns whether @event is one of such drops, and so has counted these too. */
static bool add_drops(struct event *event, u32 sender, const char *to, enum vyoma_drop reason,
		      unsigned int count)
{
	guard(spinlock)(lock_of(event));
	if (event->kind != DROP || event->line.sender != sender || event->line.reason != reason ||
	    ktime_get_boottime_ns() - event->uptime_ns > COALESCE_NS || strcmp(event->line.to, to))
		return false;
	event->line.count += count;
	return true;
}

/* Finds the event that a drop adds to, and counts the sender's others. */
static struct event *find_drop(u32 sender, const char *to, enum vyoma_drop reason,
			       unsigned int *others)
{
	u64 now = ktime_get_boottime_ns();
	unsigned int age;

	for (age = 0; age < noise_ring.count; age++) {
		struct event *event = ring_at(&noise_ring, age);

		if (now - event->uptime_ns > COALESCE_NS)
			break;
		if (event->kind != DROP || event->line.sender != sender)
			continue;
		if (event->line.reason == reason && !strcmp(event->line.to, to))
			return event;
		++*others;
	}
	return NULL;
}

void vyoma_event_drop(const struct vyoma_app *from, const char *to, enum vyoma_drop reason,
		      unsigned int count)
{
	/* Runners have no id, and 0 stands for Vyoma itself. */
	u32 sender = from ? from->id ?: U32_MAX : 0;
	u8 *hint = &hints[hash_32(full_name_hash(NULL, to, strlen(to)) + sender * VYOMA_DROP_COUNT +
					  reason,
				  HINT_BITS)];
	unsigned int others = 0;
	struct event *event;

	if (add_drops(&noise_ring.slots[READ_ONCE(*hint)], sender, to, reason, count))
		return;
	guard(spinlock)(&events_lock);
	event = find_drop(sender, to, reason, &others);
	if (!event && others >= TARGETS_MAX) {
		to = "*";
		event = find_drop(sender, to, reason, &others);
	}
	if (event && add_drops(event, sender, to, reason, count)) {
		WRITE_ONCE(*hint, event - noise_ring.slots);
		return;
	}
	guard(spinlock)(&noise_locks[noise_ring.next]);
	event = record(DROP, from ? from->name.text : "supervisor");
	event->line.sender = sender;
	event->line.reason = reason;
	event->line.count = count;
	strscpy(event->line.to, to);
	publish(event);
}

void vyoma_event_usb(bool added, const char *port, u16 vid, u16 pid, const char *host)
{
	struct event *event;

	guard(spinlock)(&events_lock);
	event = record(added ? USB_ADD : USB_REMOVE, port);
	event->usb.vid = vid;
	event->usb.pid = pid;
	strscpy(event->usb.host, host);
	publish(event);
}

void vyoma_event_driver(enum vyoma_device_event code, const char *name, u16 vid, u16 pid)
{
	struct event *event;

	guard(spinlock)(&events_lock);
	event = record(DRIVER, name);
	event->usb.code = code;
	event->usb.vid = vid;
	event->usb.pid = pid;
	publish(event);
}

static void copy_noise(struct event *copy, const struct event *event)
{
	guard(spinlock)(lock_of(event));
	*copy = *event;
}

/* Merges the rings into @copy, oldest first. */
static unsigned int copy_events(struct event *copy)
{
	unsigned int main_left, noise_left, count = 0;

	guard(spinlock)(&events_lock);
	main_left = main_ring.count;
	noise_left = noise_ring.count;
	while (main_left || noise_left) {
		if (!noise_left || (main_left && ring_at(&main_ring, main_left - 1)->seq <
							 ring_at(&noise_ring, noise_left - 1)->seq))
			copy[count++] = *ring_at(&main_ring, --main_left);
		else
			copy_noise(&copy[count++], ring_at(&noise_ring, --noise_left));
	}
	return count;
}

/* Returns the whole record as text, to be freed with kvfree(). */
char *vyoma_events_text(bool privileged, size_t *len)
{
	struct event *copy =
		kvmalloc_array(MAIN_SIZE + NOISE_SIZE, sizeof(*copy), GFP_KERNEL_ACCOUNT);
	char line[LINE_SIZE], *text, *p;
	unsigned int count, i;

	if (!copy)
		return NULL;
	count = copy_events(copy);
	for (i = 0, *len = 0; i < count; i++)
		*len += format(line, &copy[i], privileged);
	text = kvmalloc(*len + 1, GFP_KERNEL_ACCOUNT);
	for (i = 0, p = text; text && i < count; i++)
		p += format(p, &copy[i], privileged);
	kvfree(copy);
	return text;
}

int __init vyoma_events_init(void)
{
	int i;

	for (i = 0; i < NOISE_SIZE; i++)
		spin_lock_init(&noise_locks[i]);
	main_ring.slots = vcalloc(MAIN_SIZE + NOISE_SIZE, sizeof(struct event));
	if (!main_ring.slots)
		return -ENOMEM;
	noise_ring.slots = main_ring.slots + MAIN_SIZE;
	return 0;
}

void vyoma_events_exit(void)
{
	vfree(main_ring.slots);
}
