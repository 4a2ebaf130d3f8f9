/*
 * Makes the labels by which outputs name threads, locks, frames and rows. The caller frees each
 * label, and must escape it before printing it.
 */
#ifndef ANALYZER_QUERY_LABELS_H
#define ANALYZER_QUERY_LABELS_H

#include "analyzer/query/rows.h"
#include "formats/output/sheet.h"

/* "mm-alpha/216" */
char *thread_label(const struct thread *thread);
char *process_label(const struct process *process);

/* "mmap_lock of mm-alpha/216", "rq_lock of CPU 2", or its address if it has no name. */
char *lock_label(const struct profile *profile, const struct lock *lock);

/* "of mm-alpha/216", "of CPU 2", or "". */
char *lock_owner_label(const struct profile *profile, const struct lock *lock);

/* "do_mmap+0x4f [module] (inlined) mm/mmap.c:120", with the parts that are known. */
char *frame_label(const struct frame *frame);

/* The depth of the first frame that is not the tracepoint's own. */
size_t stack_first_shown(const struct profile *profile, const struct stack *stack);

/* Its functions between semicolons, innermost first. */
char *stack_label(const struct profile *profile, const struct stack *stack);

/* A line for each frame, under a sheet's last row. */
void stack_to_sheet(const struct profile *profile, const struct stack *stack, size_t indent,
		    struct sheet *sheet);

/* An array with an object for each frame, innermost first. */
void stack_to_json(const struct profile *profile, const struct stack *stack, struct jw *json,
		   const char *key);

/* For a row of a lock or a class: "mmap_lock x2", a name, a description or an address. */
char *row_title(const struct rows *rows, const struct row *row);

/* The type of the locks that have most of a row's time. In a class, an inner lock's is its whole's.
 */
enum lock_type row_type(const struct rows *rows, const struct row *row);

/* For a row by lock: "0xffff88fd3f52a470 of mm-alpha/216". */
char *instance_label(const struct rows *rows, const struct row *row);

/* For a row by caller; NULL if it is unknown. */
char *caller_label(const struct rows *rows, const struct row *row);

/* For a row by holder: "dir/298 in filename_unlinkat"; NULL if the holder is not known. */
char *holder_label(const struct rows *rows, const struct row *row);

#endif
