/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* The entries of the replies about devices. Documentation/commands.rst is their manual. */
#ifndef _UAPI_LINUX_VYOMA_DEVICE_H
#define _UAPI_LINUX_VYOMA_DEVICE_H

#include <linux/vyoma_supcmd.h>

#define VYOMA_DEVICE_FIXED 'H'
#define VYOMA_DEVICE_USB 'U'
#define VYOMA_DEVICE_PCI_CLASS (1U << 31)

/* Of DEVICES. */
struct vyoma_device_entry {
	__u8 type; /* VYOMA_DEVICE_FIXED or VYOMA_DEVICE_USB */
	__u32 word; /* fixed: VYOMA_DEVICE_PCI_CLASS and the class, or 0 */
	__u16 vid, pid;
	bool attached;
	char host[VYOMA_NAME_SIZE];
	char driver[VYOMA_NAME_SIZE];
};

static inline void vyoma_put_device(struct vyoma_bytes *out, const struct vyoma_device_entry *entry)
{
	vyoma_put_int(out, entry->type, 1);
	if (entry->type == VYOMA_DEVICE_FIXED) {
		vyoma_put_int(out, entry->word, 4);
	} else {
		vyoma_put_int(out, entry->vid, 2);
		vyoma_put_int(out, entry->pid, 2);
		vyoma_put_int(out, entry->attached, 1);
		vyoma_put_str(out, entry->host);
	}
	vyoma_put_str(out, entry->driver);
}

/* What the reply to EVENTS has before its entries. */
struct vyoma_events_head {
	__u32 since;
	__u32 recorded;
	__u8 count;
};

static inline void vyoma_put_events_head(struct vyoma_bytes *out,
					 const struct vyoma_events_head *head)
{
	vyoma_put_int(out, head->since, 4);
	vyoma_put_int(out, head->recorded, 4);
	vyoma_put_int(out, head->count, 1);
}

static inline void vyoma_get_events_head(struct vyoma_bytes *in, struct vyoma_events_head *head)
{
	head->since = vyoma_get_int(in, 4);
	head->recorded = vyoma_get_int(in, 4);
	head->count = vyoma_get_int(in, 1);
}

/* Of EVENTS. */
struct vyoma_event_entry {
	__u32 secs;
	__u8 code; /* enum vyoma_device_event */
	__u16 vid, pid;
	char driver[VYOMA_NAME_SIZE];
};

static inline void vyoma_put_event(struct vyoma_bytes *out, const struct vyoma_event_entry *entry)
{
	vyoma_put_int(out, entry->secs, 4);
	vyoma_put_int(out, entry->code, 1);
	vyoma_put_int(out, entry->vid, 2);
	vyoma_put_int(out, entry->pid, 2);
	vyoma_put_str(out, entry->driver);
}

static inline void vyoma_get_event(struct vyoma_bytes *in, struct vyoma_event_entry *entry)
{
	entry->secs = vyoma_get_int(in, 4);
	entry->code = vyoma_get_int(in, 1);
	entry->vid = vyoma_get_int(in, 2);
	entry->pid = vyoma_get_int(in, 2);
	vyoma_get_str(in, entry->driver);
}

/* Of USB: a device that is plugged in. */
struct vyoma_usb_entry {
	__u32 plug; /* counts up, so that a device which is back is not the one that was there */
	__u16 vid, pid;
	char port[VYOMA_NAME_SIZE];
	char host[VYOMA_NAME_SIZE];
};

static inline void vyoma_put_usb(struct vyoma_bytes *out, const struct vyoma_usb_entry *entry)
{
	vyoma_put_int(out, entry->plug, 4);
	vyoma_put_int(out, entry->vid, 2);
	vyoma_put_int(out, entry->pid, 2);
	vyoma_put_str(out, entry->port);
	vyoma_put_str(out, entry->host);
}

static inline void vyoma_get_usb(struct vyoma_bytes *in, struct vyoma_usb_entry *entry)
{
	entry->plug = vyoma_get_int(in, 4);
	entry->vid = vyoma_get_int(in, 2);
	entry->pid = vyoma_get_int(in, 2);
	vyoma_get_str(in, entry->port);
	vyoma_get_str(in, entry->host);
}

#endif
