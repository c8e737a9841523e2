// SPDX-License-Identifier: MIT
/* The store: in use, damaged at random, and cut off at each step. */

#include <fcntl.h>
#include <kselftest_harness.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/store/minisign.h"
#include "lib/store/store.h"
#include "scratch.h"

#define HOME "state/packages/acme+counter"
#define CUT_OFF 9

static const struct vyoma_name name = { 12, "acme/counter" };

/* The steps that make a change last are counted, and one of them ends or fails. */
static int steps_left = -1;
static bool disk_full;

static bool step_fails(void)
{
	if (steps_left < 0 || steps_left--)
		return false;
	if (!disk_full)
		_exit(CUT_OFF);
	errno = ENOSPC;
	return true;
}

int fsync(int fd)
{
	return step_fails() ? -1 : 0;
}

int rename(const char *old, const char *new)
{
	return step_fails() ? -1 : renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int unlinkat(int folder, const char *path, int flags)
{
	return step_fails() ? -1 : (int)syscall(SYS_unlinkat, folder, path, flags);
}

static int tool(const char *args)
{
	return system(vyoma_format("'%s' %s >/dev/null", vyoma_sibling(VYOMA_PACK), args));
}

/* Makes VERSION.vpk, with a third file unless @data is NULL. */
static int make(const char *version, const char *data)
{
	save("app/vyoma.toml",
	     vyoma_format("[app]\nname = \"acme/counter\"\nversion = \"%s\"\nwasm = \"app.wasm\"\n"
			  "[capabilities]\nnetwork = true\n",
			  version));
	save_bytes("app/app.wasm", "\0asm", 4);
	unlink("app/www/data");
	if (data)
		save("app/www/data", data);
	return tool(vyoma_format("pack app acme.key %s.vpk", version));
}

/* From the seed, so that a run can be repeated. */
static int make_keys(void)
{
	struct vyoma_secret_key secret = { { 'E', 'd' }, .checksum_kind = { 'B', '2' } };
	struct vyoma_public_key public = { { 'E', 'd' } };
	char text[256];

	random_text(text, crypto_sign_SEEDBYTES, "0123456789");
	memcpy(public.id, text, sizeof(public.id));
	memcpy(secret.sealed.id, text, sizeof(public.id));
	if (sodium_init() < 0 ||
	    crypto_sign_seed_keypair(public.key, secret.sealed.key, (uint8_t *)text))
		return -1;
	save("acme.key", sodium_bin2base64(text, sizeof(text), (uint8_t *)&secret, sizeof(secret),
					   sodium_base64_VARIANT_ORIGINAL));
	save("etc/keys/acme.pub",
	     vyoma_format(VYOMA_UNTRUSTED "a key\n%s\n",
			  sodium_bin2base64(text, sizeof(text), (uint8_t *)&public, sizeof(public),
					    sodium_base64_VARIANT_ORIGINAL)));
	return 0;
}

static int add(const char *version)
{
	struct vyoma_package_id id;

	return vyoma_store_add("state", "etc", vyoma_format("%s.vpk", version), &id);
}

static int load_into(struct vyoma_spec *spec, const char *version)
{
	struct vyoma_package_id id = { name };
	char *notice;

	snprintf(id.version, sizeof(id.version), "%s", version);
	return vyoma_store_load(spec, "state", "etc", &id, &notice) ?:
		       vyoma_store_check_files(spec->folder);
}

static int load(const char *version)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};

	return load_into(&spec, version);
}

#define RECORD(...) vyoma_store_write("state", &name, &(struct vyoma_installed){ __VA_ARGS__ })

static int join(const FTSENT *entry, const char *path, void *all)
{
	*(char **)all = vyoma_format("%s %s", *(char **)all, path);
	return VYOMA_WALK_SKIP;
}

static const char *listing(const char *folder)
{
	char *all = "";

	vyoma_walk(folder, join, &all);
	return all;
}

FIXTURE(store)
{
	char path[sizeof(SCRATCH)];
};

FIXTURE_SETUP(store)
{
	ASSERT_EQ(0, scratch_enter(self->path));
	ASSERT_EQ(0, vyoma_make_folders("etc/keys", 0755) ?: vyoma_make_folders("app/www", 0755));
	ASSERT_EQ(0, make_keys() ?: make("1", "one") ?: add("1") ?: RECORD("1"));
}

FIXTURE_TEARDOWN(store)
{
	vyoma_remove_tree(self->path);
}

TEST(versions_are_in_order)
{
	static const char *const rising[] = {
		"0.9",
		"1.0.0-2",
		"1.0.0-alpha",
		"1.0.0-alpha.1",
		"1.0.0-beta",
		"1.0.0-rc1",
		"1.0.0-rc2",
		"1.0.0-rc10",
		"1.0.0",
		"1.0.1rc1",
		"1.0.1",
		"1.9",
		"v1.10",
		"2",
		"2026-01-31",
		"2026-02-01",
		"99999999999999999999998",
		"99999999999999999999999",
	};

	for (size_t i = 0; i < ARRAY_SIZE(rising); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(rising); j++) {
			int order = vyoma_version_compare(rising[i], rising[j]);

			EXPECT_EQ((i > j) - (i < j), (order > 0) - (order < 0))
			TH_LOG("%s, %s", rising[i], rising[j]);
		}
	}
	EXPECT_EQ(0, vyoma_version_compare("1.0", "1.00.0+build-7"));
}

TEST(any_three_versions_are_in_one_order)
{
	for (int round = 0; round < 200000; round++) {
		char a[8], b[8], c[8];

		random_text(a, below(7), "01av.-+~");
		random_text(b, below(7), "01av.-+~");
		random_text(c, below(7), "01av.-+~");
		ASSERT_EQ(vyoma_version_compare(a, b) < 0, vyoma_version_compare(b, a) > 0);
		if (vyoma_version_compare(a, b) <= 0 && vyoma_version_compare(b, c) <= 0)
			ASSERT_GE(0, vyoma_version_compare(a, c));
	}
}

/* As the daemon does it. */
static int uninstall(void)
{
	int err = vyoma_store_write("state", &name, &(struct vyoma_installed){});

	return err ?: vyoma_store_prune("state", &name);
}

TEST_F(store, load_gives_what_the_manifest_requests)
{
	struct vyoma_spec spec = {}, bare = {};
	struct vyoma_package_id id;

	ASSERT_EQ(0, load_into(&spec, "1"));
	EXPECT_STREQ("1", spec.version);
	EXPECT_TRUE(spec.network);
	EXPECT_EQ(0, system(vyoma_format("echo '%s  %s' | sha256sum -c --quiet", spec.sha256,
					 spec.program)));
	ASSERT_EQ(1, spec.dir_count);
	EXPECT_STREQ(realpath(HOME "/1", NULL), spec.dirs[0].host);
	EXPECT_STREQ("/package", spec.dirs[0].guest);
	EXPECT_TRUE(spec.dirs[0].read_only);

	ASSERT_EQ(0, make("2", NULL) ?: vyoma_store_identify("etc", "2.vpk", &id));
	EXPECT_STREQ("2", id.version);
	EXPECT_EQ(-ENOENT, load("2"));
	ASSERT_EQ(0, add("2") ?: load_into(&bare, "2"));
	EXPECT_EQ(0, bare.dir_count);
	EXPECT_SAYS("is not a version", load("../acme+counter/1"));
}

TEST_F(store, a_damaged_copy_is_refused_and_then_mended)
{
	static const char *const cases[][2] = {
		{ "printf two >www/data", "'www/data' has changed" },
		{ "rm app.wasm", "'app.wasm' is missing" },
		{ "touch www/.more", "'www/.more' is not in the signed list" },
		{ "ln -sf ../../../../app/app.wasm .", "'app.wasm' is a link" },
		{ "chmod 700 www", "keeps the app out" },
		{ "rm vyoma.contents", "list cannot be read" },
		{ "sed -i 4d vyoma.contents", "does not hold" },
		{ ": >vyoma.contents.minisig", "signature is damaged" },
		{ "cp -r ../2/* .", "holds acme/counter 2 instead" },
	};

	ASSERT_EQ(0, make("2", "two") ?: add("2"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, system(vyoma_format("cd " HOME "/1 && %s", cases[i][0])));
		EXPECT_SAYS(cases[i][1], load("1"));
		ASSERT_EQ(0, add("1") ?: load("1"));
	}
}

TEST_F(store, a_recorded_version_keeps_its_contents)
{
	struct stat before, after;

	ASSERT_EQ(0, stat(HOME "/1/www/data", &before) ?: make_keys());
	EXPECT_SAYS("is by key", load("1"));
	ASSERT_EQ(0, make("1", "other"));
	EXPECT_EQ(-EEXIST, add("1"));
	ASSERT_EQ(0, make("1", "one") ?: add("1") ?: load("1") ?: stat(HOME "/1/www/data", &after));
	EXPECT_EQ(before.st_ino, after.st_ino);

	ASSERT_EQ(0, make("1", "other") ?: unlink(HOME "/1/app.wasm"));
	EXPECT_SAYS("installed with other contents", add("1"));
	ASSERT_EQ(0, RECORD("2") ?: add("1") ?: load("1") ?: stat(HOME "/1/www/data", &after));
	EXPECT_EQ(strlen("other"), after.st_size);
	EXPECT_STREQ(" .record .record.copy 1", listing(HOME));
}

TEST_F(store, prune_spares_the_recorded_and_the_locked)
{
	int lock = vyoma_store_lock("state", &name, VYOMA_NEVER);

	ASSERT_LE(0, lock);
	EXPECT_EQ(-EWOULDBLOCK, vyoma_store_lock("state", &name, vyoma_deadline(50)));
	ASSERT_EQ(0, system("cd " HOME " && mkdir -p 2 3 4/www .add-left ../acme+gone/1"));
	ASSERT_EQ(0, RECORD("2", "1", "3") ?: vyoma_store_prune("state", NULL));
	EXPECT_STREQ(" .add-left .record .record.copy 1 2 3 4", listing(HOME));
	EXPECT_STREQ(" acme+counter format", listing("state/packages"));
	ASSERT_EQ(0, vyoma_store_unlock("state", &name, lock));
	EXPECT_STREQ(" .record .record.copy 1 2 3", listing(HOME));
	ASSERT_EQ(0, RECORD("2") ?: vyoma_store_prune("state", &name));
	EXPECT_STREQ(" .record .record.copy 2", listing(HOME));
	ASSERT_EQ(0, uninstall() ?: uninstall());
	EXPECT_STREQ(" format", listing("state/packages"));
}

TEST_F(store, the_list_has_what_is_current)
{
	const struct vyoma_name first = { 5, "a-b/z" }, second = { 3, "a/z" }, tried = { 3, "b/z" };
	struct vyoma_installed installed = { "1", "0.9", "" }, back;
	struct vyoma_strings names = {};

	ASSERT_EQ(0, vyoma_store_list("none", &names) ?: vyoma_store_prune("none", NULL));
	ASSERT_EQ(0, vyoma_store_read("none", &name, &back));
	EXPECT_FALSE(names.count || *back.current || !access("none", F_OK));
	ASSERT_EQ(0, vyoma_store_write("state", &second, &installed));
	ASSERT_EQ(0, vyoma_store_write("state", &first, &installed));
	ASSERT_EQ(0, vyoma_store_write("state", &tried, &(struct vyoma_installed){ .trial = "1" }));
	ASSERT_EQ(0, vyoma_store_list("state", &names) ?: vyoma_store_read("state", &first, &back));
	EXPECT_STREQ(installed.current, back.current);
	EXPECT_STREQ(installed.previous, back.previous);
	EXPECT_STREQ(installed.trial, back.trial);
	ASSERT_EQ(3, names.count);
	EXPECT_STREQ("a-b/z", names.items[0]);
	EXPECT_STREQ("acme/counter", names.items[2]);
	EXPECT_SAYS("no version", RECORD("../1"));
}

TEST_F(store, a_later_format_is_left_alone)
{
	save("state/packages/format", "2\n");
	EXPECT_SAYS("use the Vyoma that wrote", load("1"));
	EXPECT_EQ(-EPROTONOSUPPORT, add("1"));
	EXPECT_EQ(-EPROTONOSUPPORT, RECORD("2"));
	EXPECT_EQ(-EPROTONOSUPPORT, vyoma_store_prune("state", &name));
	EXPECT_EQ(-EPROTONOSUPPORT, uninstall());
	EXPECT_STREQ(" .record .record.copy 1", listing(HOME));
}

static int upgrade(void)
{
	int lock = vyoma_store_lock("state", &name, VYOMA_NEVER);

	return add("2") ?: RECORD("2") ?: vyoma_store_unlock("state", &name, lock);
}

TEST_F(store, each_step_leaves_the_old_state_or_the_new)
{
	ASSERT_EQ(0, make("2", "two") ?: system("cp -a state before"));
	for (int way = 0; way < 4; way++) {
		int olds = 0, news = 0, status = 1;

		for (int step = 0; status; step++) {
			struct vyoma_installed now;

			ASSERT_EQ(0, system("rm -r state && cp -a before state"));
			if (!fork()) {
				disk_full = way & 1;
				steps_left = step;
				_exit((way & 2 ? uninstall() : upgrade()) || steps_left < 0);
			}
			ASSERT_TRUE(wait(&status) > 0 && WIFEXITED(status));
			ASSERT_EQ(0, vyoma_store_prune("state", NULL));
			ASSERT_EQ(0, vyoma_store_read("state", &name, &now));
			ASSERT_TRUE(*now.current ? !load(now.current) : way & 2);
			ASSERT_EQ(NULL, strstr(listing(HOME), ".add"));
			olds += !strcmp(now.current, "1");
			news += !strcmp(now.current, way & 2 ? "" : "2");
		}
		EXPECT_TRUE((olds > 10 || way & 2) && news > 5);
	}
}

TEST_F(store, damage_to_what_is_stored_never_loads)
{
	static const char *const paths[] = { HOME "/1/vyoma.contents", HOME "/1/vyoma.toml",
					     HOME "/1/vyoma.contents.minisig",
					     "etc/keys/acme.pub" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct vyoma_blob good = {};

		ASSERT_EQ(0, vyoma_file_read(&good, paths[i], 4096));
		for (int round = 0; round < 600; round++) {
			size_t at = save_damaged(paths[i], &good);

			/* Nothing vouches for an untrusted comment, or for the last newline. */
			ASSERT_TRUE(load("1") ? is_safe(vyoma_error()) :
						i > 1 && (at <= strcspn(good.data, "\n") ||
							  at == good.len - 1));
		}
		save_bytes(paths[i], good.data, good.len);
		ASSERT_EQ(0, load("1"));
	}
}

TEST_F(store, a_damaged_record_is_read_from_its_copy_and_mended)
{
	struct vyoma_installed now;
	struct vyoma_blob good = {};
	enum vyoma_damage damage;
	int noticed = 0;

	ASSERT_EQ(0, RECORD("1.0.0", "1", "2") ?: vyoma_file_read(&good, HOME "/.record", 4096));
	for (int round = 0; round < 2000; round++) {
		save_damaged(HOME "/.record", &good);
		ASSERT_EQ(0, vyoma_store_read("state", &name, &now) ?:
				     vyoma_store_prune("state", NULL));
		ASSERT_STREQ("1.0.0 1 2",
			     vyoma_format("%s %s %s", now.current, now.previous, now.trial));
		noticed += now.damage == VYOMA_DAMAGE_COPY_USED;
	}
	EXPECT_LT(1500, noticed);
	EXPECT_EQ(0, load("1"));

	ASSERT_EQ(0, unlink(HOME "/.record") ?: vyoma_store_mend("state", &name, &damage));
	EXPECT_EQ(VYOMA_DAMAGE_COPY_USED, damage);
	EXPECT_TRUE(vyoma_file_has(HOME, ".record", good.data));
}

TEST_F(store, with_no_sound_record_the_stored_versions_stand_in)
{
	struct vyoma_installed now;
	enum vyoma_damage damage;

	ASSERT_EQ(0, make("2", "two") ?: add("2"));
	ASSERT_EQ(0, system("cd state/packages && truncate -s 0 format */.record*"));
	ASSERT_EQ(0, vyoma_store_prune("state", NULL) ?: vyoma_store_mend("state", &name, &damage));
	EXPECT_EQ(VYOMA_DAMAGE_GUESSED, damage);
	ASSERT_EQ(0, vyoma_store_read("state", &name, &now));
	EXPECT_STREQ("2 1 0", vyoma_format("%s %s %d", now.current, now.previous, now.damage));
	EXPECT_TRUE(vyoma_file_has("state/packages", "format", "1\n"));
	ASSERT_EQ(0, uninstall());
	EXPECT_STREQ(" format", listing("state/packages"));
}

/* As it is, and as the bare tar, where no CRC stands before the reader of the archive. */
TEST_F(store, a_damaged_package_is_refused_or_is_the_same)
{
	struct vyoma_blob forms[2] = {};
	int refused[2] = {};

	ASSERT_EQ(0, make("2", "two") ?: system("gzip -d <2.vpk >2.tar"));
	ASSERT_EQ(0, vyoma_file_read(&forms[0], "2.vpk", 1 << 20));
	ASSERT_EQ(0, vyoma_file_read(&forms[1], "2.tar", 1 << 20));
	for (int round = 0; round < 400; round++) {
		save_damaged("2.vpk", &forms[round % 2]);
		if (add("2")) {
			ASSERT_TRUE(is_safe(vyoma_error()) && !strncmp(vyoma_error(), "2.vpk: ", 7))
			TH_LOG("%s", vyoma_error());
			ASSERT_STREQ(" .record .record.copy 1", listing(HOME));
			refused[round % 2]++;
		} else {
			ASSERT_EQ(0, load("2") ?: vyoma_store_prune("state", &name));
		}
	}
	EXPECT_TRUE(refused[0] > 190 && refused[1] > 50);
}

TEST_HARNESS_MAIN
