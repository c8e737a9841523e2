// SPDX-License-Identifier: GPL-2.0
/* The privileged ioctls that look at other apps, or act on them. */

#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file/args.h"
#include "file/control.h"
#include "file/link.h"
#include "file/socket.h"
#include "file/topics.h"
#include "inbox/log.h"
#include "inbox/take.h"
#include "names/focus.h"
#include "names/handover.h"
#include "names/kill.h"
#include "names/lifecycle.h"
#include "names/status.h"
#include "names/table.h"
#include "names/watchdog.h"
#include "record/journal.h"
#include "record/supervisor.h"
#include "route/command.h"

static long to_jiffies(u32 timeout_ms)
{
	return timeout_ms == VYOMA_WAIT_FOREVER ? MAX_SCHEDULE_TIMEOUT :
						  msecs_to_jiffies(timeout_ms);
}

static struct vyoma_app *find_subject(const struct vyoma_status *query)
{
	unsigned long id = min_t(u64, query->id, U32_MAX);
	struct vyoma_name name;

	if (!vyoma_is_zero(&query->started_ns,
			   sizeof(*query) - offsetofend(struct vyoma_status, id)))
		return ERR_PTR(-EINVAL);
	if (vyoma_is_zero(query->name, sizeof(query->name)))
		return vyoma_names_next(&id) ?: ERR_PTR(-ESRCH);
	if (query->id || vyoma_field_name(&name, query->name))
		return ERR_PTR(-EINVAL);
	return vyoma_names_find_app(&name) ?: ERR_PTR(-ESRCH);
}

static long do_status(void __user *arg)
{
	struct vyoma_status *status __free(kfree) = kmalloc(sizeof(*status), GFP_KERNEL_ACCOUNT);
	struct vyoma_app *app;

	if (!status)
		return -ENOMEM;
	if (copy_from_user(status, arg, sizeof(*status)))
		return -EFAULT;
	app = find_subject(status);
	if (IS_ERR(app))
		return PTR_ERR(app);
	vyoma_app_status(app, status);
	vyoma_app_put(app);
	return copy_to_user(arg, status, sizeof(*status)) ? -EFAULT : 0;
}

static long do_wait(void __user *arg)
{
	struct vyoma_wait wait;
	struct vyoma_name name;

	if (copy_from_user(&wait, arg, sizeof(wait)))
		return -EFAULT;
	if (wait.state > VYOMA_STATE_READY || vyoma_field_name(&name, wait.name))
		return -EINVAL;
	return vyoma_names_wait(&name, wait.id, wait.state, to_jiffies(wait.timeout_ms));
}

static long do_command(void __user *arg)
{
	struct vyoma_command command;

	if (copy_from_user(&command, arg, sizeof(command)))
		return -EFAULT;
	return command.pad ? -EINVAL : vyoma_command_call(&command, to_jiffies(command.timeout_ms));
}

static int act_on(struct vyoma_app *app, const struct vyoma_control *control)
{
	if (control->id && control->id != app->id)
		return -ESRCH;
	if (control->op == VYOMA_CONTROL_RELEASE) {
		vyoma_names_end_hold(app);
		return 0;
	}
	if (control->op == VYOMA_CONTROL_ABANDON)
		return vyoma_names_abandon(app);
	if (READ_ONCE(app->gone))
		return -ESRCH;
	if (control->op == VYOMA_CONTROL_SIGNAL)
		return vyoma_kill(app, control->signal, NULL);
	if (control->op == VYOMA_CONTROL_HAND_OVER)
		return vyoma_handover_offer(app, msecs_to_jiffies(control->ms));
	if (control->op == VYOMA_CONTROL_CHECK_ALIVE)
		return vyoma_watchdog_is_alive(app, to_jiffies(control->ms)) ? 0 : -ETIME;
	if (control->op == VYOMA_CONTROL_CHECK_READING)
		return vyoma_watchdog_is_reading(app, msecs_to_jiffies(control->ms)) ? 0 : -ETIME;
	if (control->op == VYOMA_CONTROL_STOP)
		vyoma_inbox_stop(app);
	else if (control->op == VYOMA_CONTROL_HOLD)
		WRITE_ONCE(app->holds, control->hold);
	else
		vyoma_log_level(app, control->level);
	return 0;
}

static bool is_valid(const struct vyoma_control *control)
{
	if (control->pad || (control->flags && control->op != VYOMA_CONTROL_RESERVE &&
			     control->op != VYOMA_CONTROL_RECORD))
		return false;
	switch (control->op) {
	case VYOMA_CONTROL_RESERVE:
		return !control->id && vyoma_inbox_size_valid(control->inbox) &&
		       !(control->flags & ~(VYOMA_APP_FLAGS & ~(VYOMA_APP_TOOL | VYOMA_APP_HEIR)));
	case VYOMA_CONTROL_RELEASE:
	case VYOMA_CONTROL_ABANDON:
	case VYOMA_CONTROL_STOP:
		return !control->value;
	case VYOMA_CONTROL_SIGNAL:
		return control->signal && valid_signal(control->signal);
	case VYOMA_CONTROL_LOG_LEVEL:
		return control->level < VYOMA_LEVEL_COUNT;
	case VYOMA_CONTROL_KEY:
		return !control->value && vyoma_field_len(control->name, sizeof(control->name)) > 0;
	case VYOMA_CONTROL_RECORD:
		return !control->id && control->event && control->event < VYOMA_DEVICE_EVENT_COUNT;
	case VYOMA_CONTROL_HOLD:
		return control->hold <= 1;
	case VYOMA_CONTROL_CHECK_ALIVE:
		return control->ms <= INT_MAX || control->ms == VYOMA_WAIT_FOREVER;
	case VYOMA_CONTROL_CHECK_READING:
	case VYOMA_CONTROL_HAND_OVER:
		return control->ms <= INT_MAX;
	case VYOMA_CONTROL_FORGET:
		return !control->id && !control->value;
	default:
		return false;
	}
}

static long do_control(struct vyoma_endpoint *ep, void __user *arg)
{
	struct vyoma_control control;
	struct vyoma_name name;
	struct vyoma_app *app;
	int err;

	if (copy_from_user(&control, arg, sizeof(control)))
		return -EFAULT;
	if (!is_valid(&control))
		return -EINVAL;
	if (control.op == VYOMA_CONTROL_KEY)
		return vyoma_focus_key(control.id, control.name, strlen(control.name));
	if (vyoma_field_name(&name, control.name) || vyoma_name_reserved(&name))
		return -EINVAL;
	if (control.op == VYOMA_CONTROL_RESERVE && !vyoma_link_flags_valid(&name, control.flags))
		return -EINVAL;
	if (control.op == VYOMA_CONTROL_RESERVE)
		return vyoma_names_reserve(&name, control.flags,
					   control.inbox ?: VYOMA_INBOX_DEFAULT,
					   xchg(&ep->granted, NULL));
	if (control.op == VYOMA_CONTROL_FORGET)
		return vyoma_handover_forget(&name);
	if (control.op == VYOMA_CONTROL_RECORD) {
		vyoma_journal_add(control.event, &name, control.usb_id >> 16, control.usb_id);
		return 0;
	}

	app = vyoma_names_find_app(&name);
	if (app && control.id && app->id != control.id) {
		struct vyoma_app *holder = app;

		app = vyoma_handover_find_other(holder);
		vyoma_app_put(holder);
	}
	err = app ? act_on(app, &control) : -ESRCH;
	vyoma_app_put(app);
	return err;
}

static long do_confine(void __user *arg)
{
	struct vyoma_confine confine;

	if (copy_from_user(&confine, arg, sizeof(confine)))
		return -EFAULT;
	return vyoma_socket_confine(&confine);
}

long vyoma_control_ioctl(struct vyoma_endpoint *ep, unsigned int cmd, void __user *arg)
{
	switch (cmd) {
	case VYOMA_IOC_STATUS:
		return do_status(arg);
	case VYOMA_IOC_WAIT:
		return do_wait(arg);
	case VYOMA_IOC_COMMAND:
		return do_command(arg);
	case VYOMA_IOC_CONTROL:
		return do_control(ep, arg);
	case VYOMA_IOC_USAGE:
		return vyoma_ioctl_usage(arg);
	case VYOMA_IOC_KEPT:
		return vyoma_ioctl_kept(arg);
	case VYOMA_IOC_CONFINE:
		return do_confine(arg);
	case VYOMA_IOC_HAS_PORT:
		return (unsigned long)arg <= INT_MAX ? vyoma_socket_has_port((unsigned long)arg) :
						       -EBADF;
	default:
		return arg ? -EINVAL : vyoma_supervisor_attach();
	}
}
