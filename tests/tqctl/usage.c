/* The command line itself: help, mistakes, the choice of daemon, and completion. */
#include <stdio.h>

#include "tqctl/shell.h"

#define COMMANDS "$(tqctl --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p')"

typedef struct Mistake {
    const char *arguments;
    const char *message;
} Mistake;

static const Mistake mistakes[] = {
    {"", "tqctl --help"},
    {"shedule q", "did you mean \"schedule\"?"},
    {"schedule q --afer 1", "did you mean --after?"},
    {"schedule q --after", "--after needs a value"},
    {"schedule q --after 1 --after 2", "given twice"},
    {"schedule q --after 1 --at 14:30", "cannot be used together"},
    {"schedule q --after 1 --keep=1", "takes no value"},
    {"schedule q --after '3 months'", "--after: "},
    {"schedule q --at 25:00", "tomorrow 9:00"},
    {"schedule q --at 2027-02-30", "--at: "},
    {"schedule q --cron @daily --tz Europe/Berlim", "Europe/Berlim"},
    {"schedule q --after 1 --data-json '{a:1}'", "not valid JSON"},
    {"schedule q --after 1 --data $'\\xff'", "not UTF-8"},
    {"schedule q --after 1 --name $'a\\033[2J'", "control characters: \"a\\x1b[2J\""},
    {"schedule q --after 1 --group no-such-group", "no group"},
    {"schedule q", "say when"},
    {"schedule --after 1", "an argument is missing"},
    {"cancel q", "say which"},
    {"cancel q --prefix ''", "use --all"},
    {"cancel q a --all", "--all cannot"},
    {"reschedule q a", "say when"},
    {"list q --state done", "pending ready leased failed"},
    {"list q --every 1", "list has no option --every"},
    {"list a b", "unexpected argument \"b\""},
    {"show", "say which"},
    {"sleep", "give a duration"},
    {"tick 1 --count 0", "whole number from 1"},
    {"work q", "an argument is missing"},
    {"work -- sh -c true", "an argument is missing"},
    {"work q -- no-such-command", "command not found"},
    {"work q -- 'echo hello'", "there is no shell"},
    {"next '61 * * * *'", "minute"},
    {"next '0 0 31 4 *'", "0 0 31 4 *"},
    {"stats --json --prometheus", "cannot be used together"},
};

TEST_EACH(a_mistake_is_explained_before_any_daemon_is_sought, mistakes) {
    Process *process =
        shell_fails(text_format("tqctl %s", mistakes[_i].arguments), 2, mistakes[_i].message);
    ck_assert_str_eq(process->out, "");
}

TEST(every_command_has_examples_that_fit_a_terminal) {
    assert_output("n=0; for c in " COMMANDS
                  "; do tqctl $c --help > help; tqctl help $c | cmp - help;"
                  "sed -n '/^Examples:/,$p' help | grep -c \"tqctl $c\" > /dev/null;"
                  "awk 'length > 80' help; n=$((n + 1)); done; echo $((n >= 17))",
                  "1");
}

TEST(the_manual_has_every_command_and_option) {
    assert_output(
        text_format("sed 's/\\\\-/-/g' '%s' > manual; for c in " COMMANDS "; do"
                    " grep -q \"^.Ss $c\" manual || echo $c;"
                    " for o in $(tqctl help $c | sed -n 's/^  .. --\\([a-z-]*\\).*/\\1/p');"
                    " do grep -qE \"Fl -$o( |$)\" manual || echo $o; done; done",
                    source_path("man/tqctl.1")),
        "");
}

TEST(without_a_daemon_it_says_how_to_start_one) {
    shell_fails("tqctl list", 3, "systemctl start tqd");
    shell_fails("XDG_RUNTIME_DIR=$PWD tqctl --user list", 3, "systemctl --user start tqd");
    shell_fails("tqctl --user list", 3, "XDG_RUNTIME_DIR");
}

TEST(options_choose_the_daemon_from_either_side_of_the_command) {
    test_daemon();
    assert_output("export TQD_SOCKET=$PWD/none; tqctl --socket tqd.sock --json list;"
                  "tqctl list --socket=tqd.sock -q; XDG_RUNTIME_DIR=$PWD tqctl list --user",
                  "0 timers listed.");
}

TEST(lost_output_is_a_failure) {
    shell_fails("tqctl next @daily > /dev/full", 1, "No space left");
}

typedef struct Completion {
    const char *words;
    const char *offered;
} Completion;

static const Completion completions[] = {
    {"s", "schedule show sleep stats"},
    {"--socket tqd.sock resc", "reschedule"},
    {"schedule q --max", "--max-late --max-attempts"},
    {"list --state f", "failed"},
    {"list --state = r", "ready"},
    {"cancel m", "mail"},
    {"cancel '$'", "\\$\\(touch\\ pwned\\)"},
    {"help wo", "work"},
    {"cancel mail u", "user:7"},
    {"trigger mail --name u", "user:7"},
    {"show mail user :", "7"},
    {"show mail user : 7", "7"},
    {"history mail 'a\\ '", "a\\ \\$\\(touch\\ pwned\\)"},
    {"cancel other u", ""},
};

TEST_EACH(bash_completes, completions) {
    test_daemon();
    assert_output(text_format("tqctl -q schedule mail user:7 'a $(touch pwned)' --after 1h;"
                              "tqctl -q schedule '$(touch pwned)' --after 1h;"
                              "set +e; source \"$BUILD/completion/tqctl\"; COMP_WORDS=(tqctl %s);"
                              "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tqctl;"
                              "echo \"${COMPREPLY[*]}\"; [ ! -e pwned ]",
                              completions[_i].words),
                  completions[_i].offered);
}

TEST(zsh_completes) {
    test_daemon();
    shell("tqctl -q schedule webhooks order:1 x --after 1h");
    shell("echo 'fpath=($BUILD/completion $fpath); autoload compinit; compinit -u -D;"
          "PS1=\"ready> \"' > .zshrc");
    Terminal *terminal = terminal_start("ZDOTDIR=$PWD exec zsh -d -i");
    terminal_await(terminal, "ready>");
    dprintf(terminal->fd, "tqctl canc\tweb\tord\t--sta\tpen\t--js\t\n");
    terminal_await(terminal, "\"cancelled\":1");
    dprintf(terminal->fd, "exit\n");
    terminal_finish(terminal, 0);
}
