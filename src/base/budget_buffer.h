/* Buffers whose memory is a Budget's. */
#pragma once

#include "base/budget.h"
#include "base/buffer.h"

Buffer budget_buffer(Budget *budget);
