/* Built by the tests as a small vmlinux or module. They know its line numbers. */
typedef struct raw_spinlock { int value; } raw_spinlock_t;
typedef struct spinlock { union { struct raw_spinlock rlock; }; } spinlock_t;
struct rw_semaphore { long count; raw_spinlock_t wait_lock; };
struct wait_queue_head { spinlock_t lock; void *head; };
struct lockref { union { long word; struct { spinlock_t lock; int count; }; }; };
struct mm_struct { long users[14]; struct { struct rw_semaphore mmap_lock; }; spinlock_t page_table_lock; };
struct dentry { long name[11]; struct lockref d_lockref; struct dentry *d_parent; };
struct inode { long number; struct wait_queue_head i_wait; };
struct ext4_inode_info { long data[4]; struct inode vfs_inode; };
struct bucket { long first; spinlock_t lock; };

struct mm_struct init_mm = { .users = { 1 } };
struct { long count; struct bucket rows[2][4]; } hash_table = { 1 };
spinlock_t plain_lock = { { { 1 } } };

#define OPAQUE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory", "cc")
#if defined(__clang__)
#define CALLED __attribute__((noinline))
#else
#define CALLED __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

CALLED void down_write(struct rw_semaphore *sem) { OPAQUE(sem); }
CALLED void _raw_spin_lock(raw_spinlock_t *lock) { OPAQUE(lock); }
CALLED void schedule(void *any) { OPAQUE(any); }

INLINED void spin_lock(spinlock_t *lock)
{
	_raw_spin_lock(&lock->rlock);
}

INLINED void mmap_write_lock(struct mm_struct *mm)
{
	down_write(&mm->mmap_lock);
}

void vm_mmap(struct mm_struct *mm)
{
	mmap_write_lock(mm);
	OPAQUE(mm);
}

void dget(struct dentry *dentry)
{
	spin_lock(&dentry->d_lockref.lock);
	OPAQUE(dentry);
}

void ext4_wake(struct ext4_inode_info *info)
{
	spin_lock(&info->vfs_inode.i_wait.lock);
	OPAQUE(info);
}

void lock_any(spinlock_t *lock, struct dentry *bystander)
{
	spin_lock(lock);
	OPAQUE(bystander);
}

void no_lock(struct mm_struct *mm)
{
	schedule(&mm->mmap_lock);
	OPAQUE(mm);
}
