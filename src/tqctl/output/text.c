#include "tqctl/output/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/utf8.h"

#define ESCAPE '\033'

typedef struct Character {
    size_t length;
    uint32_t code; /* the byte itself where the text is not UTF-8 */
    int width;     /* negative if it must not reach a terminal */
} Character;

bool terminal_is_capable(int fd) {
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

static struct winsize terminal_size(int fd) {
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct winsize){.ws_col = 80, .ws_row = 24};
    return size;
}

size_t terminal_columns(int fd) {
    return terminal_size(fd).ws_col;
}

size_t terminal_rows(int fd) {
    return terminal_size(fd).ws_row;
}

const char *style(Style style) {
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
        [STYLE_CYAN] = "\033[36m",
    };
    static int coloured = -1;
    if (coloured < 0) {
        const char *no_color = getenv("NO_COLOR");
        coloured = !(no_color && *no_color) && terminal_is_capable(STDOUT_FILENO);
    }
    return coloured ? codes[style] : "";
}

static bool changes_direction(uint32_t code) {
    return code == 0x061c || code == 0x200e || code == 0x200f ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static Character first_multibyte_character(Span text) {
    /* The protocol's text is UTF-8 whatever the caller's locale. Loading one costs start-up time,
     * so it waits for the first character that needs it. */
    static bool loaded;
    if (!loaded)
        setlocale(LC_CTYPE, "C.UTF-8");
    loaded = true;

    wchar_t code;
    size_t length = mbrtowc(&code, text.bytes, text.length, &(mbstate_t){0});
    if (length > text.length)
        return (Character){1, (unsigned char)text.bytes[0], -1};
    return (Character){length, code, changes_direction(code) ? -1 : wcwidth(code)};
}

static inline Character first_character(Span text) {
    unsigned char byte = text.bytes[0];
    if (byte >= 0x80)
        return first_multibyte_character(text);
    return (Character){1, byte, byte >= ' ' && byte != 0x7f ? 1 : -1};
}

static Span after(Span text, size_t length) {
    return (Span){text.bytes + length, text.length - length};
}

static void escape_as_text(FILE *out, Character character) {
    if (character.code == '\n' || character.code == '\t')
        fputs(character.code == '\n' ? "\\n" : "\\t", out);
    else
        fprintf(out, character.length == 1 ? "\\x%02x" : "\\u%04x", character.code);
}

static void escape_as_json(FILE *out, Character character) {
    uint32_t code = character.code;
    if (code < ' ') /* in valid JSON, only space between tokens */
        fputc(' ', out);
    else if (code > 0xffff)
        fprintf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    else
        fprintf(out, "\\u%04x", code);
}

/* Prints up to `limit` characters, and says whether that was all. */
static bool print_escaped(FILE *out, Span text, size_t limit, void (*escape)(FILE *, Character)) {
    size_t safe = 0;
    for (; safe < text.length && limit > 0; limit--) {
        Character character = first_character(after(text, safe));
        if (character.width >= 0) {
            safe += character.length;
            continue;
        }
        fwrite(text.bytes, 1, safe, out);
        escape(out, character);
        text = after(text, safe + character.length);
        safe = 0;
    }
    if (safe > 0)
        fwrite(text.bytes, 1, safe, out);
    return safe == text.length;
}

bool text_is_utf8(Span text) {
    for (size_t at = 0, length; at < text.length; at += length) {
        length = utf8_sequence_length(text.bytes + at, text.bytes + text.length);
        if (length == 0)
            return false;
    }
    return true;
}

void text_print(FILE *out, Span text) {
    print_escaped(out, text, SIZE_MAX, escape_as_text);
}

void text_print_short(FILE *out, Span text, size_t limit) {
    if (!print_escaped(out, text, limit, escape_as_text))
        fputs("...", out);
}

void text_print_styled(FILE *out, Style colour, Span text) {
    fputs(colour == STYLE_PLAIN ? "" : style(colour), out);
    text_print(out, text);
    fputs(colour == STYLE_PLAIN ? "" : style(STYLE_PLAIN), out);
}

void series_add(Series *series, const char *format, ...) {
    fprintf(series->out, "%s%s", series->count++ ? ", " : "", style(series->style));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(series->out, format, arguments);
    va_end(arguments);
    fputs(style(STYLE_PLAIN), series->out);
}

void text_write_json(FILE *out, Span json) {
    static int terminal = -1;
    if (terminal < 0)
        terminal = isatty(STDOUT_FILENO);
    if (terminal)
        print_escaped(out, json, SIZE_MAX, escape_as_json);
    else
        fwrite(json.bytes, 1, json.length, out);
    fputc('\n', out);
}

void text_print_json(Span json) {
    text_write_json(stdout, json);
}

/* Returns the length of the longest beginning that fits in `*columns`, and takes its width off. */
static size_t measure(Span printed, size_t *columns) {
    size_t length = 0;
    size_t most = printed.length < *columns ? printed.length : *columns;
    while (length < most && printed.bytes[length] >= ' ' && printed.bytes[length] <= '~')
        length++;
    *columns -= length;
    while (length < printed.length) {
        if (printed.bytes[length] == ESCAPE) {
            while (length < printed.length && printed.bytes[length++] != 'm')
                continue;
            continue;
        }
        Character character = first_character(after(printed, length));
        size_t width = character.width > 0 ? character.width : 0;
        if (width > *columns)
            break;
        *columns -= width;
        length += character.length;
    }
    return length;
}

size_t text_width(Span printed) {
    size_t left = SIZE_MAX;
    measure(printed, &left);
    return SIZE_MAX - left;
}

Span text_fit(Span printed, size_t columns) {
    return (Span){printed.bytes, measure(printed, &columns)};
}

Span words_take(const char **words) {
    Span word = {*words, strcspn(*words, " ")};
    *words += word.length + (word.bytes[word.length] == ' ');
    return word;
}

bool words_contain(const char *words, Span word) {
    while (words && *words)
        if (span_equal(words_take(&words), word))
            return true;
    return false;
}
