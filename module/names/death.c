// SPDX-License-Identifier: GPL-2.0
/*
 * How each app died, from two tracepoints.
 *
 * The exit code says which signal was fatal, but not who sent it, and when a
 * signal is sent nobody knows yet whether it will be survived. So the signal
 * probe notes the origin of recent signals, and the exit probe picks the note
 * that matches. Both run for every process on the box, and allocate nothing.
 *
 * A probe cannot sleep, and under PREEMPT_RT even a spinlock does. So the exit
 * probe only lists the death, and the first of these to run records it:
 *
 * - a work item, so that a process which hangs in closing a file is known to be dead;
 * - the closing of an endpoint, which would otherwise drop the lines that are to be held;
 * - the dying thread, before it can be reaped. Mainline Linux lets no module add task work, but
 *   the last fput() of a file does that, so each watch has a file for only this purpose.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>

#include "names/death.h"
#include "names/kill.h"
#include "names/lifecycle.h"
#include "topics/subscriptions.h"

#define NOTES 4

/* Ties an app to its process, from registration to death. */
struct exit_watch {
	struct hlist_node by_pid;
	struct rcu_head rcu;
	struct pid *pid; /* the app holds it */
	struct vyoma_app *app;
	struct file *file;

	/* Under exit_watches_lock. */
	struct vyoma_death trap;
	struct list_head by_exit;
	struct task_struct *last_thread; /* holds a reference */

	/* Under the process's siglock. No more are made once it is exiting. */
	unsigned int next_note;
	struct vyoma_death notes[NOTES];
	u8 core_signal; /* the latest that can dump core, unless the OOM killer came first */
	bool dump_cut; /* by a SIGKILL, which takes that signal's place in the exit code */
};

static DEFINE_RAW_SPINLOCK(exit_watches_lock); /* guards these two; the probes look up under RCU */
static DEFINE_HASHTABLE(exit_watches, 12);
static LIST_HEAD(unrecorded);

/* Held while a death is off that list and not yet recorded. */
static DEFINE_SPINLOCK(record_lock);

static struct exit_watch *first_watch(struct pid *pid)
{
	struct exit_watch *watch;

	hash_for_each_possible_rcu(exit_watches, watch, by_pid, (unsigned long)pid)
		if (watch->pid == pid)
			return watch;
	return NULL;
}

static void name_current(char *by)
{
	struct exit_watch *watch = first_watch(task_tgid(current));
	char comm[TASK_COMM_LEN];
	int len = 0;

	if (watch) {
		strscpy(by, watch->app->name.text, VYOMA_NAME_SIZE);
		return;
	}
	/* Unlocked, as get_task_comm() would take task_lock inside siglock. */
	strscpy(comm, current->group_leader->comm);
	if (!comm[0] || vyoma_killer_reserved(comm))
		len = sprintf(by, "comm:");
	string_escape_str(comm, by + len, VYOMA_NAME_MAX - len,
			  ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, " \\=\"");
}

static bool sent_by_task(const struct kernel_siginfo *info, struct task_struct *to)
{
	if (!in_task() || current->flags & PF_KTHREAD || info == SEND_SIG_PRIV)
		return false;
	/*
	 * The kernel sends these on a task's behalf: SIGPIPE to the task itself, say, or
	 * cgroup.kill to another.
	 */
	if (info == SEND_SIG_NOINFO)
		return !same_thread_group(to, current);
	/* A task can give any code up to 0. A CPU timer fires in task context. */
	return SI_FROMUSER(info) && info->si_code != SI_TIMER;
}

static bool is_fault(int sig, const struct kernel_siginfo *info)
{
	if (sig != SIGSEGV && sig != SIGBUS && sig != SIGILL && sig != SIGFPE && sig != SIGTRAP)
		return false;
	return info != SEND_SIG_NOINFO && info != SEND_SIG_PRIV && SI_FROMKERNEL(info);
}

static enum vyoma_fault fault_kind(int sig, int code, u64 addr, struct task_struct *task)
{
	/* For __builtin_trap(), arm64 has a breakpoint where x86 has an illegal instruction. */
	if (sig == SIGILL || (sig == SIGTRAP && code == TRAP_BRKPT))
		return VYOMA_FAULT_ILLEGAL;
	if (sig == SIGBUS)
		return code == BUS_ADRALN ? VYOMA_FAULT_ALIGNMENT : VYOMA_FAULT_MEMORY;
	if (sig != SIGSEGV)
		return VYOMA_FAULT_OTHER;
	if (code == SI_KERNEL)
		return VYOMA_FAULT_PROTECTION;
	if (task == current && addr == instruction_pointer(task_pt_regs(task)))
		return VYOMA_FAULT_FETCH;
	return code == SEGV_MAPERR ? VYOMA_FAULT_MEMORY : VYOMA_FAULT_PROTECTION;
}

/* A blocked signal may kill long after it is sent, so its note is kept if any can be. */
static struct vyoma_death *note_for(struct exit_watch *watch, int sig, struct task_struct *task)
{
	struct vyoma_death *note;
	int i;

	for (i = 0; i < NOTES; i++)
		if (watch->notes[i].signal == sig)
			return &watch->notes[i];
	for (i = 0; i < NOTES; i++) {
		note = &watch->notes[watch->next_note++ % NOTES];
		if (!note->signal ||
		    !(sigismember(&task->signal->shared_pending.signal, note->signal) ||
		      sigismember(&task->pending.signal, note->signal)))
			break;
	}
	return note;
}

/* Whether the OOM killer has struck in a cgroup that it kills whole. It counts that first. */
static bool group_is_oom_victim(struct task_struct *task)
{
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg = mem_cgroup_from_task(task);

	return memcg && READ_ONCE(memcg->oom_group) &&
	       atomic_long_read(&memcg->memory_events[MEMCG_OOM_KILL]);
#else
	return false;
#endif
}

static void note_signal(struct exit_watch *watch, int sig, const struct kernel_siginfo *info,
			struct task_struct *task)
{
	struct vyoma_death *note;
	const char *killer;

	if (task->signal->core_state && watch->core_signal) {
		watch->dump_cut = true;
		return;
	}
	if (sig_kernel_coredump(sig))
		watch->core_signal = group_is_oom_victim(task) ? 0 : sig;
	note = note_for(watch, sig, task);
	*note = (struct vyoma_death){ .how = VYOMA_HOW_KILLED, .signal = sig };
	if (is_fault(sig, info)) {
		note->how = VYOMA_HOW_FAULT;
		note->addr = info->si_code == SI_KERNEL ? 0 : (unsigned long)info->si_addr;
		note->kind = fault_kind(sig, info->si_code, note->addr, task);
	} else if (vyoma_kill_in_progress(&killer)) {
		if (killer)
			strscpy(note->by, killer);
		else
			name_current(note->by);
	} else if (sent_by_task(info, task)) {
		name_current(note->by);
	} else {
		strscpy(note->by, VYOMA_BY_KERNEL);
	}
}

/* Runs in any context, with preemption off and @task's siglock held. It takes no lock. */
static void on_signal(void *data, int sig, struct kernel_siginfo *info, struct task_struct *task,
		      int group, int result)
{
	struct pid *pid = task_tgid(task);
	struct exit_watch *watch;

	if (result != TRACE_SIGNAL_DELIVERED && result != TRACE_SIGNAL_LOSE_INFO)
		return;
	if (sig_kernel_ignore(sig) || sig_kernel_stop(sig))
		return;
	guard(rcu)();
	hash_for_each_possible_rcu(exit_watches, watch, by_pid, (unsigned long)pid)
		if (watch->pid == pid)
			note_signal(watch, sig, info, task);
}

/* The OOM killer signals first and marks its victim after, holding one thread's task_lock. */
static bool is_oom_victim(struct task_struct *task)
{
	struct task_struct *thread;

	/* With lockdep, for_each_thread() names a lock that is not exported. */
	list_for_each_entry_rcu(thread, &task->signal->thread_head, thread_node) {
		task_lock(thread);
		task_unlock(thread);
	}
	return task->signal->oom_mm;
}

static void find_cause(const struct exit_watch *watch, struct task_struct *task,
		       struct vyoma_death *death)
{
	struct signal_struct *signal = task->signal;
	int code = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->exit_code;
	int sig = watch->dump_cut ? watch->core_signal : code & 0x7f, i;

	/* It may have seen its child die, and ended before the OOM killer got round to it. */
	if (sig != SIGKILL && !watch->dump_cut && watch->app->flags & VYOMA_APP_MANAGED &&
	    group_is_oom_victim(task)) {
		*death = (struct vyoma_death){ .how = VYOMA_HOW_KILLED,
					       .signal = SIGKILL,
					       .by = VYOMA_BY_OOM };
		return;
	}
	if (!sig) {
		*death = watch->trap;
		if (!death->how) {
			death->how = VYOMA_HOW_EXITED;
			death->status = code >> 8 & 0xff;
		}
		return;
	}

	*death = (struct vyoma_death){ .how = VYOMA_HOW_KILLED,
				       .signal = sig,
				       .by = VYOMA_BY_KERNEL };
	for (i = 0; i < NOTES; i++)
		if (watch->notes[i].signal == sig)
			*death = watch->notes[i];
	if (sig == SIGKILL && !strcmp(death->by, VYOMA_BY_KERNEL) && is_oom_victim(task))
		strscpy_pad(death->by, VYOMA_BY_OOM);
}

static void free_watch(struct exit_watch *watch)
{
	vyoma_app_put(watch->app);
	kfree_rcu(watch, rcu);
}

/* For a watch that has seen no exit. */
static void discard_watch(struct exit_watch *watch)
{
	fput(watch->file);
	free_watch(watch);
}

static struct exit_watch *take_unrecorded(void)
{
	struct exit_watch *watch;

	guard(raw_spinlock)(&exit_watches_lock);
	watch = list_first_entry_or_null(&unrecorded, struct exit_watch, by_exit);
	if (watch)
		list_del(&watch->by_exit);
	return watch;
}

static bool record_next(void)
{
	struct vyoma_death death;
	struct exit_watch *watch;

	guard(spinlock)(&record_lock);
	watch = take_unrecorded();
	if (!watch)
		return false;
	scoped_guard(rcu)
		find_cause(watch, watch->last_thread, &death);
	death.uptime_ns = ktime_get_boottime_ns();
	vyoma_names_release(watch->app, &death);
	put_task_struct(watch->last_thread);
	free_watch(watch);
	return true;
}

/* Returns once every death that the exit probe has seen is recorded. */
void vyoma_death_flush(void)
{
	while (record_next())
		cond_resched();
}

static void flush_in_worker(struct work_struct *work)
{
	vyoma_death_flush();
}

static DECLARE_WORK(record_work, flush_in_worker);

static int flush_in_last_thread(struct inode *inode, struct file *file)
{
	vyoma_death_flush();
	return 0;
}

/* A watch's file gets these only at the exit, so that a living app does not pin the module. */
static const struct file_operations exit_fops = {
	.owner = THIS_MODULE,
	.release = flush_in_last_thread,
};

/* Several threads can each look like the last. Any one will do, since each holds up the reaping. */
static bool list_unrecorded(struct exit_watch *watch, struct task_struct *task)
{
	guard(raw_spinlock)(&exit_watches_lock);
	if (!hash_hashed(&watch->by_pid))
		return false;
	hash_del_rcu(&watch->by_pid);
	watch->last_thread = get_task_struct(task);
	list_add_tail(&watch->by_exit, &unrecorded);
	return true;
}

/* Runs in each exiting thread, with preemption off, before its files are closed. */
static void on_exit(void *data, COMPAT_EXIT_PARAMS(task))
{
	struct exit_watch *watch;

	if (atomic_read(&task->signal->live))
		return;
	guard(rcu)();
	while ((watch = first_watch(task_tgid(task)))) {
		/* If the module is being unloaded, vyoma_death_exit() frees the watch. */
		if (!try_module_get(THIS_MODULE))
			return;
		if (!list_unrecorded(watch, task)) {
			module_put(THIS_MODULE);
			continue;
		}
		replace_fops(watch->file, &exit_fops);
		fput(watch->file);
		queue_work(vyoma_workqueue, &record_work);
	}
}

/* Gives @app its name, to hold until the calling process dies. */
int vyoma_death_register(struct vyoma_app *app, struct vyoma_handover *handover)
{
	struct exit_watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	int err;

	if (!watch)
		return -ENOMEM;
	/* Any operations will do that belong to no module and have no release(). */
	watch->file = anon_inode_getfile("[vyoma-exit]", &generic_ro_fops, NULL, O_RDONLY);
	err = PTR_ERR_OR_ZERO(watch->file);
	if (err) {
		kfree(watch);
		return err;
	}
	watch->app = vyoma_app_get(app);
	watch->pid = app->pid = get_pid(task_tgid(current));

	/* First, so that no signal aimed at the name goes unseen. We cannot die meanwhile. */
	scoped_guard(raw_spinlock, &exit_watches_lock)
		hash_add_rcu(exit_watches, &watch->by_pid, (unsigned long)watch->pid);
	err = vyoma_names_claim(app, VYOMA_ROLE_APP, handover);
	if (err) {
		scoped_guard(raw_spinlock, &exit_watches_lock)
			hash_del_rcu(&watch->by_pid);
		/* The caller may try again, under a name that no probe must see half written. */
		synchronize_rcu();
		put_pid(app->pid);
		app->pid = NULL;
		discard_watch(watch);
	}
	return err;
}

/* Says that the exit which @app is about to make stands for a WebAssembly trap. */
void vyoma_death_trap(struct vyoma_app *app, enum vyoma_fault kind, u64 addr)
{
	struct exit_watch *watch;

	guard(raw_spinlock)(&exit_watches_lock);
	hash_for_each_possible(exit_watches, watch, by_pid, (unsigned long)app->pid)
		if (watch->app == app)
			watch->trap = (struct vyoma_death){ .how = VYOMA_HOW_FAULT,
							    .kind = kind,
							    .addr = addr };
}

static struct tracepoint *signal_point, *exit_point;

/* Neither tracepoint is exported. */
static void find_tracepoint(struct tracepoint *point, void *data)
{
	if (!strcmp(point->name, "signal_generate"))
		signal_point = point;
	else if (!strcmp(point->name, "sched_process_exit"))
		exit_point = point;
}

int __init vyoma_death_init(void)
{
	int err;

	check_trace_callback_type_signal_generate(on_signal);
	check_trace_callback_type_sched_process_exit(on_exit);

	for_each_kernel_tracepoint(find_tracepoint, NULL);
	if (!signal_point || !exit_point) {
		pr_err("this kernel lacks the signal and exit tracepoints\n");
		return -ENOENT;
	}
	err = tracepoint_probe_register(signal_point, on_signal, NULL);
	if (err)
		return err;
	err = tracepoint_probe_register(exit_point, on_exit, NULL);
	if (err) {
		tracepoint_probe_unregister(signal_point, on_signal, NULL);
		tracepoint_synchronize_unregister();
	}
	return err;
}

void vyoma_death_exit(void)
{
	struct hlist_node *next;
	struct exit_watch *watch;
	int bucket;

	tracepoint_probe_unregister(exit_point, on_exit, NULL);
	tracepoint_probe_unregister(signal_point, on_signal, NULL);
	tracepoint_synchronize_unregister();

	/* Apps that closed their endpoint and live on. */
	hash_for_each_safe(exit_watches, bucket, next, watch, by_pid) {
		vyoma_topics_leave(watch->app);
		discard_watch(watch);
	}
}
