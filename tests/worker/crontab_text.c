/* How `tqctl crontab` reads a file. */
#include "worker/crontabs.h"

#define JOBS "tqctl crontab --dry-run --json tab"

static const char *const readings[][2] = {
    {"5 4 * * sun a  b # c", "{'cron':'5 4 * * sun','command':'a  b # c','line':1}"},
    {"\n # c\n\t05\t4  * *  7\t a \t", "{'cron':'05 4 * * 7','command':'a','line':3}"},
    {"@Reboot a", "{'cron':'@reboot','command':'a'}"},
    {"-@daily -n a -n", "{'command':'a -n'}"},
    {"@daily nobody --all", "{'command':'nobody --all'}"},
    {"@daily A=1 a", "{'command':'A=1 a'}"},
    {"@daily 2>/dev/null a", "{'command':'2>/dev/null a'}"},
    {"@daily date +\\%s \\x \\\\ b\\ ", "{'command':'date +%s \\\\x \\\\ b\\\\ '}"},
    {"@daily cat %a\\%b%%c\\d", "{'command':'cat','input':'a%b\\n\\nc\\\\d\\n'}"},
    {"@daily cat%a%", "{'command':'cat','input':'a\\n'}"},
    {"A = b  c # d \nA2=\n\"E F\"=\" g \"\nH=$A/~\nI=j\"k\"\n@daily a",
     "{'env':['A=b  c # d','A2=','E F= g ','H=$A/~','I=j\\\"k\\\"']}"},
    {"A=1\nB='2'\nA=3\n@daily a\nA=4", "{'env':['A=3','B=2']}"},
    {"CRON_TZ=asia/tokyo\n0 9 * * * a", "{'tz':'Asia/Tokyo'}"},
    {"# caf\xe9\n*/90 * * * * a", "{'line':2}"},
    {"0 0 31 2 * never\n@daily a", "{'command':'a'}"},
};

TEST_EACH(a_line_is_read_as_cron_reads_it, readings) {
    write_tab(readings[_i][0]);
    char *expected = text_format("%s", readings[_i][1]);
    for (char *quote = expected; (quote = strchr(quote, '\''));)
        *quote = '"';
    assert_json(shell_json(JOBS), "%s", expected);
    assert_contains(shell("tqctl crontab tab"), "Added 1 job,");
}

static const char *const savings[] = {
    "A=1\r\n\r\n# c\r\n0 0 29 2 * a%b\r\n",
    "\xef\xbb\xbf"
    "A=1\n\n# c\n0 0 29 2 * a%b\n",
    "A=1\n\n# c\n0 0 29 2 * a%b",
    "A=1\r\r# c\r0 0 29 2 * a%b\r",
};

TEST_EACH(the_way_a_file_was_saved_makes_no_difference, savings) {
    install("", "A=1\n\n# c\n0 0 29 2 * a%b\n");
    const char *before = shell("tqctl export | sort");
    ck_assert_str_eq(install("", savings[_i]), "Added 0 jobs, edited 0, removed 0 and kept 1.");
    assert_output("tqctl export | sort", before);
}

static const char *const bad_lines[][2] = {
    {"60 * * * * a", "minute"},
    {"* * * * a", "five time fields"},
    {"* * * * backup --all", "day of week"},
    {"* * * * * %input", "command is missing"},
    {"0 0 12 * * ? a", "time field too many"},
    {"*/5 * * * * * a", "time field too many"},
    {"@fortnightly a", "@fortnightly"},
    {"export A=1", "without \"export\""},
    {"A=\"1\" # c", "must end with it"},
    {"A='1", "must end with it"},
    {"a stray line", "neither a schedule"},
    {"CRON_TZ=Mars/Olympus", "Mars/Olympus"},
    {"RANDOM_DELAY=soon", "RANDOM_DELAY"},
    {"@daily echo caf\xe9", "not UTF-8"},
    {"PATH=/nowhere\r\n@daily root a", "needs --system"},
    {"@daily nobody /bin/true", "\"nobody\" is a user"},
};

TEST_EACH(a_bad_line_is_named_and_nothing_changes, bad_lines) {
    install("", "@daily old\n");
    const char *before = shell("tqctl export | sort");
    write_tab(text_format("@daily new\n\n%s\n@daily last\n", bad_lines[_i][0]));
    assert_contains(shell_fails("tqctl crontab tab", 1, bad_lines[_i][1])->err,
                    strchr(bad_lines[_i][0], '\n') ? "tab, line 4: " : "tab, line 3: ");
    assert_output("tqctl export | sort", before);
}

TEST(a_percent_sign_that_cuts_a_command_is_pointed_out) {
    write_tab("@daily date +%F\n@daily printf '%s' a\n@daily echo $(expr 5 % 2)\n"
              "@daily date +\\%F\n@daily mail -s \"it's (late)\" me%Hello\n");
    assert_output("tqctl crontab tab 2>&1 | grep 'percent sign' | grep -o 'line [0-9]*' | xargs",
                  "line 1 line 2 line 3");
}

TEST(a_no_break_space_in_a_command_is_pointed_out) {
    write_tab("@daily echo a\n@daily echo\u00a0b\n");
    assert_output("tqctl crontab tab 2>&1 | grep 'no-break space' | grep -o 'line [0-9]*'",
                  "line 2");
}

TEST(a_line_that_no_program_could_be_given_is_refused) {
    write_tab(text_format("@daily echo %s", text_repeat("x", 140000)));
    shell_fails("tqctl crontab tab", 1, "line 1: the line is longer");
}

TEST(a_zone_holds_for_the_lines_after_it) {
    write_tab(
        "0 0 29 2 * a\nCRON_TZ=Asia/Tokyo\n0 0 29 2 * b\nCRON_TZ=\nTZ=Asia/Tokyo\n0 0 29 2 * c");
    assert_output("TZ=America/Lima " JOBS " | jq '.next_us / 3600000000 % 24' | xargs", "0 15 0");
}

TEST(a_random_time_is_drawn_once) {
    static const char text[] = "RANDOM_DELAY=5\n~ 1~5 * * * a\n";
    install("", text);
    assert_json(shell_json("tqctl list commands --json"), "{'jitter_us':300000000}");
    assert_contains(install("", text), "kept 1");
}
