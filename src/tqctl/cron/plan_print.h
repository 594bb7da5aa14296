/* Shows a plan: each job, what becomes of it, and when it runs next. */
#pragma once

#include "tqctl/cron/plan.h"

void plan_print_table(const Plan *plan, TqClient *client);
/* One object for each job. */
void plan_print_json(const Plan *plan, TqClient *client);
