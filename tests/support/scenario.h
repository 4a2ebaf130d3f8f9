/*
 * Writes small captures from a story. It shares no code with the reader, so that the two check
 * each other.
 *
 *	static void lost_end_does_not_become_a_long_wait(void **state)
 *	{
 *		struct scenario *s = *state;
 *
 *		in_stack(s, "__mutex_lock mutex_lock pipe_write");
 *		emit_begin(s, 100, LOCK_A, F_MUTEX);
 *		emit_lost(s, 150, 1);
 *		emit_wait(s, 9000, 9040, LOCK_A, F_MUTEX);
 *		json_t *report = plockan_json("report %s", scenario_save(s));
 *		assert_int_equal(int_at(report, "rows[0].wait_total_ns"), 40);
 *	}
 *	... const struct CMUnitTest tests[] = { layout_tests(lost_end_does_not_...), };
 *
 * A story says what happened, and a layout says how it is encoded. Times are in ns. Time 0 marks
 * the state that perf makes up at the start. Strings are copied. Misuse aborts with a message.
 */
#ifndef TESTS_SUPPORT_SCENARIO_H
#define TESTS_SUPPORT_SCENARIO_H

#include "tests/support/bytes.h"

/* Addresses for locks that no symbol covers. They stay distinct when cut to 32 bits. */
#define LOCK_A UINT64_C(0xffff8880c1001000)
#define LOCK_B UINT64_C(0xffff8880c2002000)
#define LOCK_C UINT64_C(0xffff8880c3003000)

/* The flags of lock:contention_begin. */
enum {
	F_SPIN = 1 << 0,
	F_READ = 1 << 1,
	F_WRITE = 1 << 2,
	F_RT = 1 << 3,
	F_PERCPU = 1 << 4,
	F_MUTEX = 1 << 5,
};

enum container {
	CONTAINER_FILE,
	CONTAINER_PIPE,
	CONTAINER_DIRECTORY, /* perf record --threads */
};

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_OLD, /* COMPRESSED */
	COMPRESSION_NEW, /* COMPRESSED2 */
};

enum record_order {
	ORDER_AS_TOLD,	 /* the story's, with the rounds that it has */
	ORDER_ROUNDS,	 /* each CPU's ring is drained in turn, every few records */
	ORDER_NO_ROUNDS, /* the same, without FINISHED_ROUND; a directory is always so */
	ORDER_OVERWRITE, /* each ring newest first, and the made-up state last */
};

/* Zeroed is what perf lock record writes on x86-64. */
struct layout {
	const char *name;
	uint64_t sample_type; /* PERF_SAMPLE_*; RAW and CGROUP are added where they are needed */
	uint32_t attr_size;
	bool big_endian;
	bool narrow; /* a 32-bit kernel and perf: longs, pointers and addresses are cut */
	enum container container;
	enum compression compression;
	enum record_order order;
	unsigned round_records; /* records between drains; 0 means 5 */
	unsigned chunk_bytes; /* input to each compressed record; 0 means 300, which splits some */
	bool killed;	      /* no data size and no features, so no formats; not for a pipe */
};

/* Every story gives the same figures under these. All have CPU, time and call chains. */
#define LAYOUT_COUNT 6
extern const struct layout layouts[LAYOUT_COUNT];

/* Sample types for layouts of your own. */
extern const uint64_t SAMPLES_USUAL, SAMPLES_BY_ID, SAMPLES_WITH_EVERYTHING;

struct scenario_event {
	const char *name;
	uint32_t type;
	uint64_t config, config1, config2;
	uint64_t flags;	   /* more attr flags: bit i is the i-th */
	uint64_t left_out; /* PERF_SAMPLE_* bits of the layout that this event lacks */
	struct tracepoint *tracepoint;
};

/* A test may set any of these members before it saves. A NULL string leaves its feature out. */
struct scenario {
	struct layout layout;
	const char *hostname, *os_release;
	const char *arch;	  /* NULL for one that suits the layout */
	const char *command_line; /* split at spaces */
	unsigned cpus;		  /* 4, and on_cpu raises it */
	uint64_t first_argument;  /* in every sample that has user registers, unless it is 0 */
	unsigned unrecorded_cpus; /* so many of the last ones have only the dummy event */
	bool follows_one_task;	  /* the events are opened for task 100, and not inherited */

	bool no_kernel_map, no_kallsyms;
	const char *kernel_build_id; /* in hex */
	uint64_t kallsyms_slide;     /* added to its addresses, as if it were from another boot */
	const char *more_kallsyms;   /* lines to append, such as a module's */

	struct story *story;
};

/* `layout` is copied, and may be NULL. The task is 100/100, on CPU 0, with an empty stack. */
struct scenario *scenario_new(const struct layout *layout);

/* Also removes what was saved. */
void scenario_free(struct scenario *s);

/*
 * Writes perf.data and kallsyms to a new directory under the current one, and returns the path
 * of perf.data, which lasts as long as the scenario. The story can go on and be saved again.
 */
const char *scenario_save(struct scenario *s);

/* The same, as `directory`/`name`, to stay. The directory must exist. */
void scenario_save_as(struct scenario *s, const char *directory, const char *name);

/* The capture (not a directory) and its kallsyms in memory. Release them with bytes_fini. */
struct bytes scenario_encode(struct scenario *s);
struct bytes scenario_kallsyms(struct scenario *s);

/* An address as this layout records it, and that as JSON spells it. */
uint64_t scenario_address(const struct scenario *s, uint64_t address);
const char *address_text(struct scenario *s, uint64_t address);

/* Entries for a cmocka array, whose *state is a new scenario: under one layout, or under each. */
int scenario_setup(void **state);
int scenario_teardown(void **state);
/* clang-format off */
#define layout_test(test, index) \
	{ #test "/" #index, test, scenario_setup, scenario_teardown, (void *)&layouts[index] }
#define scenario_test(test) { #test, test, scenario_setup, scenario_teardown, NULL }
#define layout_tests(test) \
	layout_test(test, 0), layout_test(test, 1), layout_test(test, 2), \
	layout_test(test, 3), layout_test(test, 4), layout_test(test, 5)
/* clang-format on */

/*
 * Who and where. Each holds for the records that follow, until it is called again.
 */
void as_task(struct scenario *s, int32_t pid, int32_t tid);
void as_hidden_task(struct scenario *s, int32_t tid); /* outside the recorder's PID namespace */
void on_cpu(struct scenario *s, unsigned cpu);
void in_cgroup(struct scenario *s, uint64_t id);

/*
 * Frames, innermost first, between spaces: "down_read do_exit+0x20 | main 0x401234". Those after
 * "|" are the user's. A kernel function gets an address and a line in kallsyms when it is first
 * named; a frame is 0x10 into it unless an offset, below 0x100, is given. "" is an empty stack.
 */
void in_stack(struct scenario *s, const char *frames);

/* The address of a kernel function, or of a static object, which is added if it is new. */
uint64_t kernel_function(struct scenario *s, const char *name);
uint64_t kernel_object(struct scenario *s, const char *name, size_t size);

/* Lets in_stack use a name for an address that is not in kallsyms, such as a user function's. */
void name_address(struct scenario *s, const char *name, uint64_t address);

/* While `cookie` is not 0, samples carry it in place of user frames. See emit_deferred. */
void defer_user_stack(struct scenario *s, uint64_t cookie);

/*
 * Tracepoints. Each is declared when it is first emitted; begin and end are declared together.
 */
void declare_lock_events(struct scenario *s);
void emit_begin(struct scenario *s, uint64_t time, uint64_t lock, unsigned flags);
void emit_end(struct scenario *s, uint64_t time, uint64_t lock);
void emit_end_ret(struct scenario *s, uint64_t time, uint64_t lock, int ret);
void emit_wait(struct scenario *s, uint64_t begin, uint64_t end, uint64_t lock, unsigned flags);
void emit_release(struct scenario *s, uint64_t time, uint64_t lock);

/* The current task leaves, in `state` (0 runnable, 1 S, 2 D). It stays the current task. */
void emit_sched_switch(struct scenario *s, uint64_t time, const char *comm, long state,
		       int32_t next_tid, const char *next_comm);
void emit_sched_waking(struct scenario *s, uint64_t time, int32_t tid, const char *comm);

/*
 * Side records, of the current task.
 */
void emit_comm(struct scenario *s, uint64_t time, const char *comm);
void emit_exec(struct scenario *s, uint64_t time, const char *comm);
void emit_fork(struct scenario *s, uint64_t time, int32_t child_pid, int32_t child_tid);
void emit_exit(struct scenario *s, uint64_t time);
void emit_lost(struct scenario *s, uint64_t time, uint64_t count);
void emit_cgroup(struct scenario *s, uint64_t time, uint64_t id, const char *path);
void emit_deferred(struct scenario *s, uint64_t time, uint64_t cookie, const char *frames);

struct scenario_map {
	uint64_t start, length, page_offset;
	const char *path;
	const char *build_id; /* in hex, or NULL */
	bool data;	      /* not executable */
	bool kernel;	      /* a module's, and so nobody's */
};

void emit_mmap(struct scenario *s, uint64_t time, struct scenario_map map);

enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_PREEMPTED,
};

/* One SWITCH record, and one SWITCH_CPU_WIDE, which names the task that comes or went. */
void emit_switch(struct scenario *s, uint64_t time, enum switch_kind kind);
void emit_cpu_switch(struct scenario *s, uint64_t time, enum switch_kind kind, int32_t other_pid,
		     int32_t other_tid);

/* Both CPU-wide records of a switch, at `time`. The next task becomes the current one. */
void switch_to(struct scenario *s, uint64_t time, int32_t pid, int32_t tid);

/* FINISHED_ROUND. Only ORDER_AS_TOLD keeps it. */
void emit_round(struct scenario *s);

/* CLOCK_DATA: the wall clock's time at one moment of the capture's CLOCK_MONOTONIC. */
void set_wall_clock(struct scenario *s, uint64_t wall_ns, uint64_t capture_ns);

/*
 * Anything else.
 *
 *	declare_tracepoint(s, "lock:lock_acquire",
 *			   "unsigned int flags; __data_loc char[] name; void * lockdep_addr", NULL);
 *	emit_sample(s, 100, "lock:lock_acquire");
 *	set_text(s, "name", "&mm->mmap_lock");
 *	set_field(s, "lockdep_addr", LOCK_A);
 *
 * Declaring a name again only returns its event, which lasts as long as the scenario. Fields are
 * laid out as a compiler would, after the common ones; those that are not set are 0. A NULL
 * `print_format` is an empty one.
 */
struct scenario_event *declare_event(struct scenario *s, const char *name, uint32_t type,
				     uint64_t config);
struct scenario_event *declare_tracepoint(struct scenario *s, const char *name, const char *fields,
					  const char *print_format);
void declare_pmu(struct scenario *s, uint32_t type, const char *name);

void emit_sample(struct scenario *s, uint64_t time, const char *event);
void set_field(struct scenario *s, const char *field, uint64_t value);
void set_text(struct scenario *s, const char *field, const char *text);

/*
 * A record of any type, or a feature section, whose body the put_ calls that follow make up. A
 * kernel record is padded to 8 bytes and given its trailer, which names the closing "dummy" event
 * unless from_event follows. For the recorder's types, `time` only gives the place in the file.
 */
void emit_record(struct scenario *s, uint64_t time, uint32_t type, uint16_t misc);
void emit_feature(struct scenario *s, unsigned bit);
void from_event(struct scenario *s, const char *event);

void put_u8(struct scenario *s, uint8_t value);
void put_u16(struct scenario *s, uint16_t value);
void put_u32(struct scenario *s, uint32_t value);
void put_u64(struct scenario *s, uint64_t value);
void put_address(struct scenario *s, uint64_t address); /* a u64, cut if the layout is narrow */
void put_bytes(struct scenario *s, const void *bytes, size_t size);
void put_text(struct scenario *s, const char *text); /* with NULs up to a multiple of 8 */

/* AUXTRACE from the current CPU's ring, at `offset` in its stream. The trace is padded to 8. */
void emit_auxtrace(struct scenario *s, uint64_t time, uint64_t offset, const void *trace,
		   size_t size);

#endif
