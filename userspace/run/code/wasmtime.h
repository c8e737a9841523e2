/* SPDX-License-Identifier: MIT */
/* The border between C and the binding in ../wasmtime/, whose ffi.rs mirrors this file. */
#ifndef VYOMA_WASMTIME_H
#define VYOMA_WASMTIME_H

#include <sys/types.h>

#include "lib/base/spec.h"

struct wasm_options {
	char *const *args;
	size_t arg_count;
	char *const *env;
	size_t env_count;
	const struct vyoma_dir *dirs;
	size_t dir_count;
	uint64_t memory; /* 0 for any */
	int input; /* polls readable when app_read() would not wait */
	bool network; /* it may have sockets */
};

enum wasm_end {
	WASM_EXITED,
	WASM_TRAPPED,
	WASM_UNLINKED, /* it needs an import, or lacks an entry point */
	WASM_NOT_STARTED,
};

/* Its strings are never freed: the runner is about to exit. */
struct wasm_outcome {
	enum wasm_end end;
	int status;
	uint64_t addr;
	const char *fault; /* as vyoma_fault_word() has it */
	const char *cause;
	const char *backtrace;
};

/* What an app was not allowed to do, each with the subject that app_refused() is given. */
enum wasm_refusal {
	WASM_REFUSED_TCP, /* to open such a socket */
	WASM_REFUSED_UDP,
	WASM_REFUSED_LOOKUP, /* a name */
	WASM_REFUSED_CONNECT, /* an address */
	WASM_REFUSED_HTTP, /* a name or an address */
	WASM_REFUSED_PORT, /* its number */
	WASM_REFUSED_ANY_PORT, /* to listen on one that the kernel picks */
	WASM_REFUSED_LOOPBACK, /* the same, at this loopback address */
	WASM_REFUSED_WRITE, /* a folder; Wasmtime refuses it, and C sees that coming */
};

struct wasm_app;

/* Changes whenever compiled code may no longer fit the engine. */
uint64_t wasm_engine_id(void);

/*
 * Only vyoma-compile has this one. It writes machine code to @fd, for any CPU of @arch, or if that
 * is NULL for this CPU alone. Returns NULL, or why it cannot.
 */
const char *wasm_compile(const void *wasm, size_t len, const char *arch, int fd);

/*
 * Maps what wasm_compile() made of @wasm, trusting it, and links it. Returns NULL if that does
 * not fit. It starts no thread and draws no random number, so each of many children can run it.
 */
struct wasm_app *wasm_load(const void *wasm, size_t len, int fd, bool has_folders);

/* Once in a process. */
void wasm_run(struct wasm_app *app, const struct wasm_options *options,
	      struct wasm_outcome *outcome);

/* The binding calls this if the app could be linked, before any of its code runs. */
void app_begin(void);

/* It calls these from the app's own thread. They return a negative errno. */
ssize_t app_read(void *buf, size_t len, bool wait);
int app_write(int fd, const void *buf, size_t len);
int app_open_folder(size_t index, bool to_write); /* of wasm_options.dirs; the binding closes it */
void app_listens(uint16_t port);

/* And these, from any thread. @host is a name or an address, and port 0 is any. */
bool app_may_reach(const char *host);
bool app_may_bind(uint16_t port);
void app_refused(enum wasm_refusal refusal, const char *subject);

#endif
