/* How `tqctl crontab` makes the daemon's jobs match a file. */
#include <unistd.h>

#include "worker/crontabs.h"

#define COMMANDS "tqctl list commands --json | jq -r '.data.crontab // \"other\"' | sort | xargs"
#define ALL_TIMERS "tqctl export | jq -c 'del(.id)' | sort"

static char *field_of(const char *field, const char *command, const char *cron) {
    char *value = shell(text_format("tqctl list commands --json | jq -r 'select(.data.crontab =="
                                    " \"%s\" and .cron == \"%s\") | .%s'",
                                    command, cron, field));
    ck_assert_str_ne(value, "");
    return value;
}

TEST(lines_are_added_edited_and_removed) {
    install("", "1 0 1 1 * same\n2 0 1 1 * moved\n3 0 1 1 * typo\n4 0 1 1 * gone\n");
    const char *id = field_of("id", "same", "1 0 1 1 *");
    const char *moved = field_of("name", "moved", "2 0 1 1 *");
    const char *mended = field_of("name", "typo", "3 0 1 1 *");
    ck_assert_str_eq(
        install("", "5 0 1 1 * new\n3 0 1 1 * mended\n6 0 1 1 * moved\n1 0 1 1 * same"),
        "Added 1 job, edited 2, removed 1 and kept 1.");
    assert_output(COMMANDS, "mended moved new same");
    ck_assert_str_eq(field_of("id", "same", "1 0 1 1 *"), id);
    ck_assert_str_eq(field_of("name", "moved", "6 0 1 1 *"), moved);
    ck_assert_str_eq(field_of("name", "mended", "3 0 1 1 *"), mended);
}

TEST(lines_with_one_command_are_jobs_of_their_own) {
    install("", "1 0 1 1 * a\n2 0 1 1 * a\n3 0 1 1 * a\n3 0 1 1 * a\n");
    const char *id = field_of("id", "a", "2 0 1 1 *");
    ck_assert_str_eq(install("", "2 0 1 1 * a\n3 0 1 1 * a\n"),
                     "Added 0 jobs, edited 0, removed 2 and kept 2.");
    ck_assert_str_eq(field_of("id", "a", "2 0 1 1 *"), id);
}

TEST(a_variable_edits_only_the_lines_after_it) {
    install("", "@yearly a\n@yearly b\n");
    ck_assert_str_eq(install("", "@yearly a\nX=1\n@yearly b\n"),
                     "Added 0 jobs, edited 1, removed 0 and kept 1.");
}

TEST(jobs_from_elsewhere_are_left_alone) {
    install("--name default2", "@yearly theirs\n");
    shell("tqctl run --after 1h --name crontab:default:lookalike true");
    install("", "@yearly mine\n");
    assert_output(COMMANDS, "mine other theirs");
    assert_output("tqctl crontab -r", "Added 0 jobs, edited 0, removed 1 and kept 0.");
    assert_output(COMMANDS, "other theirs");
    shell_fails("tqctl crontab -l", 1, "no crontab for");
    shell_fails("tqctl crontab -r", 1, "no crontab for");
    shell_fails("tqctl crontab -r --name default2:", 2, "no colon");
    assert_output("tqctl crontab -l --name default2", "@yearly theirs");
}

TEST(an_empty_input_removes_nothing) {
    assert_contains(install("", ""), "Added 0 jobs");
    install("", "@yearly a\n");
    shell_fails("false | tqctl crontab -", 1, "use -r");
    shell_fails("echo > tab; tqctl crontab tab", 1, "is empty");
    assert_output(COMMANDS "; tqctl crontab -l", "a\n@yearly a");
    assert_contains(shell("TMPDIR=$PWD VISUAL='sed -i d' tqctl crontab -e"), "removed 1");
}

TEST(a_dry_run_shows_the_changes_and_makes_none) {
    install("", "0 0 29 2 * kept\n@yearly gone\n");
    const char *before = shell(ALL_TIMERS);
    const char *shown = install("--dry-run", "0 0 29 2 * kept\n@reboot new\n");
    assert_contains(shown, "-02-29 00:00:00");
    assert_contains(shown, "at the next boot");
    assert_contains(shown, "Would add 1 job, edit 0, remove 1 and keep 1.");
    assert_output("tqctl crontab --dry-run --json tab | jq -r '.action + \":\" + .command' | xargs",
                  "keep:kept add:new remove:gone");
    shell("tqctl crontab -r --dry-run");
    assert_output(ALL_TIMERS, before);
}

TEST(a_large_crontab_is_listed_as_it_was_given) {
    test_daemon();
    shell("for n in $(seq 3000); do echo \"@yearly echo $n \\\"é€€€€€€€€\\\"\t# $n\"; done > tab");
    assert_contains(shell("tqctl crontab - < tab"), "Added 3000 jobs");
    shell("tqctl crontab -l | cmp - tab");
    assert_contains(install("", "# none\n"), "removed 3000");
    assert_output("tqctl crontab -l", "# none");
}

TEST(a_refusal_by_the_daemon_undoes_the_rest) {
    test_daemon()->options.args = STRINGS("--user-memory", "1M");
    tqd_restart(test_daemon());
    install("", "1 0 1 1 * edited\n2 0 1 1 * removed\n");
    const char *before = shell(ALL_TIMERS);
    write_tab(text_format("3 0 1 1 * edited\nBIG=%s\n%s", text_repeat("x", 20000),
                          text_repeat("@yearly added\n", 100)));
    assert_contains(shell_fails("tqctl crontab tab", 1, "quota_exceeded")->err,
                    "nothing was changed");
    assert_output(ALL_TIMERS, before);
}

TEST(edit_installs_what_the_editor_leaves_and_keeps_the_options) {
    install("--catch-up --timeout 1h", "# note\n@yearly a\n@monthly b\n");
    assert_output("TMPDIR=$PWD VISUAL= EDITOR='sed -i s/b$/c/' tqctl crontab -e; tqctl crontab -l",
                  "Added 0 jobs, edited 1, removed 0 and kept 1.\n# note\n@yearly a\n@monthly c");
    assert_output("TMPDIR=$PWD VISUAL=true tqctl crontab -e 2>&1; echo tqctl.*",
                  "tqctl: no changes made\ntqctl.*");
}

TEST(a_bad_edit_changes_nothing_and_is_not_lost) {
    install("", "@yearly a\n");
    shell_fails("TMPDIR=$PWD VISUAL='sed -i s/year/ear/' tqctl crontab -e", 1, "your text is in");
    assert_output("cat tqctl.*/crontab; tqctl crontab -l", "@early a\n@yearly a");
    shell_fails("TMPDIR=$PWD VISUAL=false tqctl crontab -e", 1, "the editor failed");
}

TEST(on_a_terminal_a_bad_edit_can_be_mended) {
    install("", "@yearly a\n");
    Terminal *terminal = terminal_start(
        "TMPDIR=$PWD VISUAL='sed -i -e s/@early/@daily/ -e s/year/ear/' tqctl crontab -e");
    terminal_await(terminal, "Edit it again?");
    ck_assert_int_eq(write(terminal->fd, "y\n", 2), 2);
    terminal_finish(terminal, 0);
    assert_output("tqctl crontab -l", "@daily a");
}

static const Identity nobody = {65534, 65534, 0, NULL};

TEST_AS_ROOT(a_system_crontab_gives_each_user_its_own_lines) {
    install("--system", "MAILTO=\nHOME=/\n@yearly root id -un\n@yearly nobody id -un\n");
    shell("tqctl trigger commands --uid nobody"
          " $(tqctl list commands --uid nobody --json | jq -r .name)");
    ck_assert_str_eq(shell_as(&nobody, "tqctl runner -q -n1")->out, "nobody\n");

    /* What a user does to its own queue never reaches root's text, or another user's queue. */
    ck_assert_int_eq(shell_as(&nobody, "echo '@yearly mine' | tqctl crontab -; tqctl schedule"
                                       " crontabs cron.d:default:000 --after 1h --data-json"
                                       " '{\"text\":\"@yearly root forged\\n\"}'")
                         ->status,
                     0);
    assert_lacks(shell("tqctl crontab --system -l"), "forged");
    ck_assert_str_eq(install("--system", "MAILTO=\nHOME=/\n@yearly root id -un\n"),
                     "Added 0 jobs, edited 0, removed 1 and kept 1.");
    assert_output("tqctl crontab -u nobody -l", "@yearly mine");
    assert_output("tqctl list commands --uid nobody --json | jq -r .data.crontab", "mine");
}

TEST_AS_ROOT(a_system_crontab_must_come_from_root) {
    write_tab("@yearly root true\n");
    assert_contains(shell_as(&nobody, "tqctl crontab --system tab")->err, "only root");
    assert_contains(shell_as(&nobody, "echo '@daily a' | tqctl crontab -u root -")->err,
                    "forbidden");
    shell_fails("chmod 664 tab; tqctl crontab --system tab", 1, "other than root can change");
    shell_fails("chmod 644 tab; chown nobody tab; tqctl crontab --system tab", 1,
                "other than root");
    shell_fails("echo '@daily no-such-user a' | tqctl crontab --system -", 1,
                "line 1: there is no user");
    assert_output("tqctl export", "");
}

TEST_AS_ROOT(one_system_file_replaces_another_only_by_name) {
    install("--system", "@yearly root a\n");
    shell("TMPDIR=$PWD VISUAL='sed -i s/a$/b/' tqctl crontab --system -e");
    shell("echo '@yearly root c' > other; chmod 644 other");
    shell_fails("tqctl crontab --system other", 1, "the jobs from the file \"tab\"");
    assert_output(COMMANDS, "b");
    shell("tqctl crontab --system --name default other; tqctl crontab --system ./other");
    assert_output(COMMANDS, "c");
}
