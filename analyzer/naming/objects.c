#include "analyzer/naming/objects.h"

/* Locks that are named by their member alone. Any other name is STRUCT.MEMBER, or has no object. */
static const struct home {
	const char *name, *type, *member;
	bool is_of_file; /* taken in a system call on a descriptor, it is that file's */
} homes[] = {
	{ "i_rwsem", "inode", "i_rwsem", true },
	{ "i_lock", "inode", "i_lock", false },
	{ "i_pages", "address_space", "i_pages", false },
	{ "i_mmap_rwsem", "address_space", "i_mmap_rwsem", false },
	{ "i_private_lock", "address_space", "i_private_lock", false },
	{ "invalidate_lock", "address_space", "invalidate_lock", true },
	{ "i_data_sem", "ext4_inode_info", "i_data_sem", false },
	{ "f_pos_lock", "file", "f_pos_lock", true },
	{ "f_lock", "file", "f_lock", false },
	{ "pipe_inode_info.mutex", "pipe_inode_info", "mutex", true },
	{ "unix_sock.iolock", "unix_sock", "iolock", true },
	{ "mmap_lock", "mm_struct", "mmap_lock", false },
	{ "d_lock", "dentry", "d_lockref", false },
	{ "sk_lock.slock", "sock", "sk_lock", false },
	{ "siglock", "sighand_struct", "siglock", false },
	{ "pi_lock", "task_struct", "pi_lock", false },
};

struct known_object {
	struct object_key {
		uint64_t address;
		const char *type;
	} key;
	const struct lock *with_file;
};

static struct lock_object object_of(struct profile *profile, const struct lock *lock,
				    struct symbolizer *symbolizer)
{
	const char *name = lock->name.name, *dot = strchr(name, '.');
	struct home home = { .type = dot ? intern_text(&profile->strings, name, dot - name) : NULL,
			     .member = dot ? dot + 1 : NULL };
	struct lock_object object = { 0 };
	uint64_t offset;

	for (size_t i = 0; i < ARRAY_SIZE(homes); i++)
		if (!strcmp(name, homes[i].name))
			home = homes[i];
	if (home.is_of_file)
		object = (struct lock_object){ .path = lock->facts.path,
					       .descriptor = lock->facts.descriptor };
	if (home.type && symbolizer &&
	    symbolizer_member_offset(symbolizer, home.type, home.member, &offset))
		object.address = lock->address - offset;
	if (object.address || object.path || object.descriptor)
		object.type = intern_string(&profile->strings, home.type);
	return object;
}

/* An address_space is usually in an inode. That is believed if the inode's own locks are seen. */
static void join_objects(struct profile *profile, struct symbolizer *symbolizer)
{
	const char *inode = intern_string(&profile->strings, "inode");
	TABLE(struct known_object) objects = { 0 };
	uint64_t offset;

	vec_each(lock, &profile->locks) {
		struct object_key key = { lock->name.object.address, lock->name.object.type };

		if (key.address && (lock->name.object.path || key.type == inode)) {
			struct known_object *known = table_get(&objects, &key);

			if (lock->name.object.path)
				known->with_file = lock;
		}
	}
	vec_each(lock, &profile->locks) {
		struct lock_object *object = &lock->name.object;
		struct object_key key = { object->address, object->type };

		if (key.address && !strcmp(key.type, "address_space") &&
		    symbolizer_member_offset(symbolizer, "inode", "i_data", &offset))
			key = (struct object_key){ key.address - offset, inode };

		const struct known_object *known = table_find(&objects, &key);

		if (!known)
			continue;
		object->address = key.address;
		object->type = key.type;
		if (known->with_file && !object->path)
			object->path = known->with_file->name.object.path;
	}
	table_fini(&objects);
}

/* On PREEMPT_RT, the address of a wait may be that of the rt_mutex inside a lock. */
void naming_find_objects(struct profile *profile, struct symbolizer *symbolizer)
{
	vec_each(lock, &profile->locks)
		if (lock->name.name && lock->name.part_of == NO_ID && lock->type != LOCK_FUTEX &&
		    lock->name.evidence != NAME_SYMBOL && lock->type != LOCK_RT_MUTEX)
			lock->name.object = object_of(profile, lock, symbolizer);
	join_objects(profile, symbolizer);
}
