/* The leader's store on PostgreSQL: a back end as store/child.h describes it. */
#pragma once

/* The agent passes these down through the daemon. Unlike arguments, other users can't read them. */
#define DATABASE_VARIABLE "TQD_CLUSTER_DATABASE"
#define TOKEN_VARIABLE "TQD_CLUSTER_TOKEN"

/* The store's child is this same program. In the child this never returns. */
void store_child_run_if_asked(int argc, char **argv);
