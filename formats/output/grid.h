/*
 * Lays a sheet (see sheet.h) out as aligned text. Lines are held back until the widths of the
 * columns are known.
 */
#ifndef FORMATS_OUTPUT_GRID_H
#define FORMATS_OUTPUT_GRID_H

#include "formats/output/sheet.h"

struct grid;

struct grid *grid_new(struct out *out, const struct column *columns, size_t count);

/* Writes what is still held back, and frees the grid. */
void grid_end(struct grid *grid);

void grid_fit(struct grid *grid, size_t indent);
void grid_row(struct grid *grid, const struct value *values);

/* Takes over `text`. */
void grid_detail(struct grid *grid, enum style style, size_t hanging_indent, char *text);

#endif
