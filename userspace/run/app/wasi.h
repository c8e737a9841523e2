/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_WASI_H
#define VYOMA_RUN_WASI_H

#include "run/base/run.h"
#include "run/code/code.h"

/* Each returns the exit status. */
int wasi_run(struct run *run);
int wasi_run_standalone(struct run *run);
int wasi_precompile(const struct run *run);

/* For a loader's child. If there is no @app yet, it compiles @code, and then enters its cgroup. */
int wasi_run_code(struct run *run, struct code *code, struct wasm_app *app);

#endif
