// SPDX-License-Identifier: MIT
/* From a WebAssembly file to machine code that is ready to run. */

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <strings.h>
#include <sys/stat.h>

#include "lib/base/problems.h"
#include "lib/base/text.h"
#include "run/base/run.h"
#include "run/code/arch.h"
#include "run/code/code.h"
#include "run/code/compiler.h"
#include "run/code/image.h"
#include "run/code/lock.h"

#define WASM_MAX (1 << 30)
#define HEADER_SIZE 8

/* On the whole box. With two, one large app does not hold up all the small ones. */
#define COMPILERS_MAX 2

/* A copy, not a mapping: the bytes that are hashed must be the bytes that are compiled. */
static void read_upto(struct code *code, size_t upto)
{
	ssize_t len = 1;

	while (code->len < upto && len > 0) {
		len = TEMP_FAILURE_RETRY(read(code->fd, code->wasm + code->len, upto - code->len));
		if (len < 0)
			err(EXIT_RUNNER, "cannot read %s", code->path);
		code->len += len;
	}
}

static bool is_native(const unsigned char *header, size_t len)
{
	return VYOMA_STARTS(header, len, "\177ELF") || VYOMA_STARTS(header, len, "#!");
}

bool code_is_native(const char *path)
{
	__cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	unsigned char header[HEADER_SIZE];
	ssize_t len = fd < 0 ? 0 : pread(fd, header, sizeof(header), 0);

	return len > 0 && is_native(header, len);
}

static void check_header(const struct code *code)
{
	if (is_native(code->wasm, code->len))
		errx(EXIT_RUNNER, "%s is a Linux program, not WebAssembly: run it with --native",
		     code->path);
	if (code->len < HEADER_SIZE && !memcmp(code->wasm, "\0asm", code->len < 4 ? code->len : 4))
		errx(EXIT_RUNNER, "%s is %s: build or copy it again", code->path,
		     code->len ? "truncated" : "empty");
	if (!VYOMA_STARTS(code->wasm, code->len, "\0asm"))
		errx(EXIT_RUNNER,
		     "%s is not WebAssembly: build it for wasm32-wasip1 or wasm32-wasip2",
		     code->path);
}

/* Reads only enough to tell that the file is WebAssembly. */
void code_open(struct code *code, const struct vyoma_spec *spec)
{
	const char *path = spec->program;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		errx(EXIT_RUNNER, "cannot open %s: %s: check the path", path, strerror(errno));
	if (!S_ISREG(st.st_mode))
		errx(EXIT_RUNNER, "%s is not a file: give the path of a .wasm file", path);
	if (st.st_size > WASM_MAX)
		errx(EXIT_RUNNER, "%s is larger than 1 GiB, which is the limit for an app", path);

	*code = (struct code){
		.spec = spec, .path = path, .arch = OWN_ARCH, .fd = fd, .size = st.st_size
	};
	code->wasm = vyoma_need(calloc(1, code->size + HEADER_SIZE));
	read_upto(code, HEADER_SIZE);
	check_header(code);
}

static void check_digest(const struct code *code)
{
	unsigned char digest[crypto_hash_sha256_BYTES];
	char hex[2 * sizeof(digest) + 1];

	crypto_hash_sha256(digest, code->wasm, code->len);
	if (strcasecmp(sodium_bin2hex(hex, sizeof(hex), digest, sizeof(digest)),
		       code->spec->sha256) != 0)
		errx(EXIT_RUNNER,
		     "%s does not match wasm_sha256, but is %s: restore the file, or mend the manifest",
		     code->path, hex);
}

static void read_rest(struct code *code)
{
	if (code->fd < 0)
		return;
	read_upto(code, code->size);
	close(code->fd);
	code->fd = -1;
	if (code->spec->sha256)
		check_digest(code);
	cache_keys(&code->tuned, &code->portable, code->arch, code->wasm, code->len);
}

static struct wasm_app *load(const struct code *code, int image)
{
	image_seal(image);
	return wasm_load(code->wasm, code->len, image, code->spec->dir_count);
}

static int compile_in_turn(const struct code *code, const struct cache_key *key)
{
	int turn = lock_take("compiling", 0, COMPILERS_MAX);
	int image = image_new(key);

	compiler_run(code, key->arch, image);
	closep(&turn);
	return image;
}

static void report_cache(const struct vyoma_spec *spec, int error)
{
	__cleanup(freep) char *text = NULL;

	if (!spec->log)
		return;
	if (error)
		text = vyoma_format("its compiled code is not cached, so it starts slowly: %s",
				    vyoma_error());
	vyoma_problem_set(VYOMA_PROBLEM_CACHE, spec->name.text, text);
}

/* Takes the code from a running app, or else from the cache, or else from the compiler. */
static struct wasm_app *find_or_compile(const struct code *code, const struct cache_key *key,
					bool may_compile)
{
	/* Runners of the same file take turns, so that all but the first find its image. */
	__cleanup(closep) __attribute__((unused)) int turn =
		lock_take("loading", lock_range_of(key->hash), 1);
	int shared = image_find(key), image = shared < 0 ? image_new(key) : shared;
	bool cached = cache_read(key, shared < 0 ? image : -1);
	struct wasm_app *app = cached || shared >= 0 ? load(code, image) : NULL;

	/* An intact entry does not load if it was made for another CPU. */
	if (!app) {
		require(VYOMA_FEATURE_MEMBARRIER);
		close(image);
		if (!may_compile)
			return NULL;
		cached = false;
		image = compile_in_turn(code, key);
		app = load(code, image);
	}
	if (!app)
		errx(EXIT_RUNNER, "cannot map the code of %s: check that /proc is mounted",
		     code->path);
	image_share(key, image);
	report_cache(code->spec, cached ? 0 : cache_write(key, image));
	return app;
}

struct wasm_app *code_load(struct code *code, bool may_compile)
{
	const struct cache_key *key;

	read_rest(code);
	key = cache_has(&code->portable) ? &code->portable : &code->tuned;
	/* The runner that holds the lock may be compiling, which takes too long to wait for. */
	if (!may_compile && !cache_has(key))
		return NULL;
	return find_or_compile(code, key, may_compile);
}

/* It takes no lock in /run, since it may run on a build machine, and as any user. */
void code_precompile(struct code *code, const char *arch)
{
	if (arch)
		code->arch = arch;
	read_rest(code);
	if (!cache_read(&code->portable, -1)) {
		__cleanup(closep) int image = image_new(&code->portable);

		compiler_run(code, code->arch, image);
		must(cache_write(&code->portable, image));
	}
}

void code_close(struct code *code)
{
	free(code->wasm);
	code->wasm = NULL;
}
