// SPDX-License-Identifier: MIT
/*
 * Compiled code on disk, kept by the content of the app, the engine and the target.
 *
 * An entry is the code and then a checksum, which is keyed with the entry's name. That finds
 * damage, but not forgery. So a folder that anyone but root or ourselves can write is not used.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/paths.h"
#include "run/code/cache.h"

#define CACHE_MAX (512 << 20)
#define LARGE_ENTRY (64 << 20)
#define CHUNK_SIZE (32 << 10)

/* The version of an entry's layout, which is a part of every key. */
#define LAYOUT 1

/* Poly1305 is several times as quick as a hash, and each start pays for it. */
#define CHECKSUM_SIZE crypto_onetimeauth_BYTES

static void name_key(struct cache_key *key)
{
	sodium_bin2hex(key->name, sizeof(key->name), key->hash, sizeof(key->hash));
}

void cache_keys(struct cache_key *tuned, struct cache_key *portable, const char *arch,
		const void *wasm, size_t len)
{
	char engine[crypto_generichash_KEYBYTES_MAX] = "";

	/* As text, so that it is the same on the machine that fills the cache and on the box. */
	snprintf(engine, sizeof(engine), "%d %016" PRIx64 " %s", LAYOUT, wasm_engine_id(), arch);
	crypto_generichash(tuned->hash, sizeof(tuned->hash), wasm, len, (unsigned char *)engine,
			   sizeof(engine));
	*portable = *tuned;
	portable->hash[0] ^= 1;
	portable->arch = arch;
	tuned->arch = NULL;
	name_key(tuned);
	name_key(portable);
}

static const char *folder_path(void)
{
	return secure_getenv("VYOMA_CACHE") ?: VYOMA_CACHE_DIR;
}

static int open_folder(bool create)
{
	const char *path = folder_path();
	struct stat st;
	int fd;

	if (create && mkdir(path, 0700) && errno != EEXIST)
		return vyoma_fail(errno, "cannot make %s: %m: make it, or set VYOMA_CACHE", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return vyoma_fail(errno, "cannot open %s: %m: set VYOMA_CACHE to a folder", path);
	if (fstat(fd, &st) || (st.st_uid && st.st_uid != geteuid()) || st.st_mode & 0022) {
		close(fd);
		return vyoma_fail(EPERM, "others can write to %s: make it root's alone", path);
	}
	return fd;
}

static int open_entry(const struct cache_key *key, int flags)
{
	__cleanup(closep) int folder = open_folder(false);

	return folder < 0 ? folder : openat(folder, key->name, flags | O_CLOEXEC | O_NOFOLLOW);
}

bool cache_has(const struct cache_key *key)
{
	__cleanup(closep) int entry = open_entry(key, O_PATH);

	return entry >= 0;
}

/* Copies the first @size bytes, and sums the very bytes that it writes. It fails as libc does. */
static int copy_and_sum(int to, int from, off_t size, const struct cache_key *key,
			unsigned char sum[CHECKSUM_SIZE])
{
	/* Not on the stack, whose pages would stay with the app unused. */
	__cleanup(freep) unsigned char *buf = vyoma_need(malloc(CHUNK_SIZE));
	crypto_onetimeauth_state state;

	crypto_onetimeauth_init(&state, key->hash);
	for (off_t done = 0; done < size;) {
		ssize_t len = pread(from, buf, MIN(CHUNK_SIZE, size - done), done);

		if (len <= 0 || (to >= 0 && vyoma_write_all(to, buf, len)))
			return -1;
		crypto_onetimeauth_update(&state, buf, len);
		done += len;
	}
	return crypto_onetimeauth_final(&state, sum);
}

static bool copy_and_check(int to, int entry, off_t size, const struct cache_key *key)
{
	unsigned char stored[CHECKSUM_SIZE], sum[CHECKSUM_SIZE];

	return pread(entry, stored, sizeof(stored), size) == sizeof(stored) &&
	       !copy_and_sum(to, entry, size, key, sum) && !memcmp(sum, stored, sizeof(sum));
}

bool cache_read(const struct cache_key *key, int out)
{
	__cleanup(closep) int entry = open_entry(key, O_RDONLY | O_NONBLOCK);
	off_t size = entry < 0 ? 0 : lseek(entry, 0, SEEK_END) - CHECKSUM_SIZE;

	/* A damaged size must not fill the memory, so a large entry is checked before the copy. */
	if (out >= 0 && size > LARGE_ENTRY && !copy_and_check(-1, entry, size, key))
		return false;
	return size > 0 && copy_and_check(out, entry, size, key);
}

/* Removes the entry that was written longest ago, if all together pass the limit. */
static bool evict_one(DIR *folder, const char *keep)
{
	char oldest[CACHE_NAME_SIZE] = "";
	time_t oldest_time = 0;
	struct dirent *entry;
	off_t total = 0;
	struct stat st;

	rewinddir(folder);
	while ((entry = readdir(folder))) {
		if (strspn(entry->d_name, "0123456789abcdef") != CACHE_NAME_SIZE - 1 ||
		    entry->d_name[CACHE_NAME_SIZE - 1] ||
		    fstatat(dirfd(folder), entry->d_name, &st, 0))
			continue;
		total += st.st_size;
		if (strcmp(entry->d_name, keep) != 0 && (!oldest[0] || st.st_mtime < oldest_time)) {
			memcpy(oldest, entry->d_name, sizeof(oldest));
			oldest_time = st.st_mtime;
		}
	}
	return total > CACHE_MAX && !unlinkat(dirfd(folder), oldest, 0);
}

static void evict(int folder, const char *keep)
{
	DIR *listing = fdopendir(dup(folder));

	if (!listing)
		return;
	while (evict_one(listing, keep))
		;
	closedir(listing);
}

/* It needs no temporary file: what a power cut leaves is a damaged entry like any other. */
int cache_write(const struct cache_key *key, int code)
{
	__cleanup(closep) int folder = open_folder(true), entry = -1;
	unsigned char sum[CHECKSUM_SIZE];
	int err;

	if (folder < 0)
		return folder;
	if (unlinkat(folder, key->name, 0) && errno == EISDIR)
		unlinkat(folder, key->name, AT_REMOVEDIR);
	entry = openat(folder, key->name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW,
		       0644);
	if (entry >= 0 && !copy_and_sum(entry, code, lseek(code, 0, SEEK_END), key, sum) &&
	    !vyoma_write_all(entry, sum, sizeof(sum)) && !fsync(entry)) {
		evict(folder, key->name);
		return 0;
	}
	err = vyoma_fail(errno, "cannot write to %s: %m: mend that, or set VYOMA_CACHE",
			 folder_path());
	unlinkat(folder, key->name, 0);
	return err;
}
