/*
 * Buffers whose memory is a Budget's.
 *
 * Most are filled and emptied within one turn. So an empty one borrows one of a few scratch areas
 * that the process keeps, and only what is left when it is put aside goes into its budget.
 */
#pragma once

#include "base/budget.h"
#include "base/buffer.h"

Buffer budget_buffer(Budget *budget);

/* As buffer_shrink, and gives back a scratch area. */
void budget_buffer_put_aside(Buffer *buffer);
