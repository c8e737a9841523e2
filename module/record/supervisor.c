// SPDX-License-Identifier: GPL-2.0
/* The daemon's file: one queue of commands and notices in, and replies out. */

#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "record/supervisor.h"

#define REQUESTS_MAX 1024

/* Twice over, so that every app can die unheard, and its successor too. */
#define NOTICES_MAX (2 * VYOMA_APPS_MAX)

static DEFINE_SPINLOCK(queue_lock); /* guards all below, and every vyoma_post */
static bool attached;
static LIST_HEAD(queue);
static LIST_HEAD(unanswered); /* requests that the daemon has read */
static unsigned int request_count, notice_count;
static u64 last_request_id;
static struct vyoma_post usb_post = { LIST_HEAD_INIT(usb_post.node), VYOMA_FRAME_USB };

static DECLARE_WAIT_QUEUE_HEAD(readers);

/* Safe in atomic context: the app is its own place in the queue. */
void vyoma_supervisor_tell(struct vyoma_app *app, enum vyoma_frame_type type)
{
	guard(spinlock)(&queue_lock);
	if (!attached || app->post.type == VYOMA_FRAME_NOTICE)
		return;
	if (list_empty(&app->post.node)) {
		if (notice_count >= NOTICES_MAX) {
			pr_warn_ratelimited("the supervisor is not reading its notices\n");
			return;
		}
		notice_count++;
		vyoma_app_get(app);
	}
	app->post.type = type;
	list_move_tail(&app->post.node, &queue);
	wake_up_interruptible(&readers);
}

/* One notice covers any number of changes, since the daemon then asks for the whole list. */
void vyoma_supervisor_tell_usb(void)
{
	guard(spinlock)(&queue_lock);
	if (attached && list_empty(&usb_post.node)) {
		list_add_tail(&usb_post.node, &queue);
		wake_up_interruptible(&readers);
	}
}

int vyoma_supervisor_submit(struct vyoma_request *request)
{
	guard(spinlock)(&queue_lock);
	if (!attached)
		return -ESRCH;
	if (request_count >= REQUESTS_MAX)
		return -EBUSY;
	request_count++;
	request->id = ++last_request_id;
	request->post.type = VYOMA_FRAME_COMMAND;
	list_add_tail(&request->post.node, &queue);
	wake_up_interruptible(&readers);
	return 0;
}

/* Whoever takes a request off its list owns it. */
static struct vyoma_request *claim(struct vyoma_post *post)
{
	lockdep_assert_held(&queue_lock);
	list_del_init(&post->node);
	request_count--;
	return container_of(post, struct vyoma_request, post);
}

/* Returns false if it is too late: the request is being finished. */
bool vyoma_supervisor_cancel(struct vyoma_request *request)
{
	guard(spinlock)(&queue_lock);
	return !list_empty(&request->post.node) && claim(&request->post);
}

/* Takes what is no command off the queue. Returns a reference to the app that it is about. */
static struct vyoma_app *take_news(struct vyoma_post *post, struct vyoma_frame *frame,
				   struct vyoma_bytes *out)
{
	struct vyoma_app *app;

	list_del_init(&post->node);
	if (post == &usb_post)
		return NULL;
	app = container_of(post, struct vyoma_app, post);
	frame->id = app->id;
	frame->flags = app->flags;
	/* The death of an app that is gone never changes. */
	if (post->type == VYOMA_FRAME_NOTICE)
		vyoma_put_notice(out, &app->name, &app->death);
	else
		vyoma_put(out, app->name.text, app->name.len);
	notice_count--;
	return app;
}

/* News that did not reach the reader goes first again, unless there is newer of that app. */
static void put_back(struct vyoma_app *app)
{
	guard(spinlock)(&queue_lock);
	if (!list_empty(&app->post.node))
		return;
	notice_count++;
	list_add(&vyoma_app_get(app)->post.node, &queue);
	wake_up_interruptible(&readers);
}

static bool take(struct vyoma_frame *frame, struct vyoma_bytes *out, struct vyoma_app **app)
{
	struct vyoma_request *request;
	struct vyoma_post *post;

	guard(spinlock)(&queue_lock);
	post = list_first_entry_or_null(&queue, struct vyoma_post, node);
	if (!post)
		return false;
	frame->type = post->type;
	if (post->type != VYOMA_FRAME_COMMAND) {
		*app = take_news(post, frame, out);
		return true;
	}
	request = container_of(post, struct vyoma_request, post);
	frame->id = request->id;
	vyoma_put(out, request->bytes, request->len);
	list_move_tail(&post->node, &unanswered);
	return true;
}

static ssize_t supervisor_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	u8 *bytes __free(kfree) = kmalloc(VYOMA_CMD_MAX, GFP_KERNEL_ACCOUNT);
	struct vyoma_bytes out = { .data = bytes, .size = VYOMA_CMD_MAX };
	struct vyoma_frame frame = {};
	struct vyoma_app *app = NULL;
	bool failed;

	if (size < sizeof(frame) + VYOMA_CMD_MAX)
		return -EINVAL;
	if (!bytes)
		return -ENOMEM;
	while (!take(&frame, &out, &app)) {
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(readers, !list_empty_careful(&queue)))
			return -ERESTARTSYS;
	}
	failed = copy_to_user(buf, &frame, sizeof(frame)) ||
		 copy_to_user(buf + sizeof(frame), bytes, out.at);
	if (failed && app)
		put_back(app);
	vyoma_app_put(app);
	return failed ? -EFAULT : sizeof(frame) + out.at;
}

static struct vyoma_request *claim_by_id(u64 id)
{
	struct vyoma_request *request;

	guard(spinlock)(&queue_lock);
	list_for_each_entry(request, &unanswered, post.node)
		if (request->id == id)
			return claim(&request->post);
	return NULL;
}

static ssize_t supervisor_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	struct vyoma_request *request;
	struct vyoma_frame frame;
	u8 *reply;

	if (size <= sizeof(frame) || size > sizeof(frame) + VYOMA_REPLY_MAX)
		return -EINVAL;
	if (copy_from_user(&frame, buf, sizeof(frame)))
		return -EFAULT;
	if (frame.type != VYOMA_FRAME_COMMAND || frame.flags)
		return -EINVAL;
	reply = vmemdup_user(buf + sizeof(frame), size - sizeof(frame));
	if (IS_ERR(reply))
		return PTR_ERR(reply);
	request = claim_by_id(frame.id);
	if (!request) {
		kvfree(reply);
		return -ESRCH;
	}
	request->reply = reply;
	request->reply_len = size - sizeof(frame);
	request->finish(request);
	return size;
}

static __poll_t supervisor_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &readers, table);
	guard(spinlock)(&queue_lock);
	return EPOLLOUT | EPOLLWRNORM | (list_empty(&queue) ? 0 : EPOLLIN | EPOLLRDNORM);
}

/* Empties the queue up to its first request, and returns that. After the last, detaches. */
static struct vyoma_request *next_orphan(void)
{
	struct vyoma_post *post;

	guard(spinlock)(&queue_lock);
	list_splice_init(&unanswered, &queue);
	while ((post = list_first_entry_or_null(&queue, struct vyoma_post, node))) {
		if (post->type == VYOMA_FRAME_COMMAND)
			return claim(post);
		vyoma_app_put(take_news(post, &(struct vyoma_frame){}, &(struct vyoma_bytes){}));
	}
	attached = false;
	return NULL;
}

static int supervisor_release(struct inode *inode, struct file *file)
{
	struct vyoma_request *request;

	while ((request = next_orphan()))
		request->finish(request);
	return 0;
}

static const struct file_operations supervisor_fops = {
	.owner = THIS_MODULE,
	.read = supervisor_read,
	.write = supervisor_write,
	.poll = supervisor_poll,
	.release = supervisor_release,
};

/* Returns the supervisor's descriptor. The role ends with its last close. */
int vyoma_supervisor_attach(void)
{
	int fd;

	scoped_guard(spinlock, &queue_lock) {
		if (attached)
			return -EBUSY;
		attached = true;
	}
	fd = anon_inode_getfd("[vyoma-supervisor]", &supervisor_fops, NULL, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		supervisor_release(NULL, NULL);
	return fd;
}
