/* The harness that the Check suites share. A whole test program is:
 *
 *     #include "support/support.h"
 *
 *     TEST(a_timer_fires) {
 *         Client *client = client_connect(tqd_start());
 *         client_ok(client, "{'op':'schedule','after':0,'name':'%s'}", "tea");
 *         assert_json(client_event(client), "{'name':'tea'}");
 *     }
 *
 * linked with libsupport.la. Whatever the harness returns lives until the test ends and is never
 * freed by the caller. Whatever goes wrong in it fails the test, so there is nothing to check. */
#pragma once

#include "support/client.h"
#include "support/files.h"
#include "support/message.h"
#include "support/process.h"
#include "support/suite.h"
#include "support/tqd.h"
