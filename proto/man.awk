# Turns protocol.md into a man page, so that the reference is written once. It knows only the
# Markdown used there: headings, paragraphs, bullets, `code`, fenced blocks, and tables of two or
# three columns, which become tagged paragraphs. POSIX awk. Usage: awk -v version=V -f man.awk FILE

function replace_all(text, from, to,    done, at) {
    done = ""
    while ((at = index(text, from)) > 0) {
        done = done substr(text, 1, at - 1) to
        text = substr(text, at + length(from))
    }
    return done text
}

function escape(text) {
    text = replace_all(text, "\\", "\\e")
    text = replace_all(text, "-", "\\-")
    text = replace_all(text, "^", "\\(ha")
    text = replace_all(text, "µ", "\\(mc")
    text = replace_all(text, "→", "\\(->")
    text = replace_all(text, "←", "\\(<-")
    return text ~ /^[.']/ ? "\\&" text : text
}

function prose(text,    count, parts, i, result) {
    count = split(escape(text), parts, "`")
    for (i = 1; i <= count; i++)
        result = result (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
    return result
}

function begin_paragraph() {
    if (previous == "blank")
        print ".PP"
}

/^```/ {
    if (!fenced)
        begin_paragraph()
    print fenced ? ".EE" : ".EX"
    fenced = !fenced
    previous = "text"
    next
}

fenced {
    print escape($0)
    next
}

/^# / {
    print ".TH TQD\\-PROTOCOL 7 2027-01-02 \"tqd " version "\" \"tqd Manual\""
    print ".nh\n.ad l\n.SH NAME\n" escape(substr($0, 3))
    next
}

/^###? / {
    title = substr($0, length($1) + 2)
    print $1 == "##" ? ".SH " toupper(title) : ".SS " title
    previous = "heading"
    next
}

/^$/ {
    if (previous != "heading")
        previous = "blank"
    rows = 0
    next
}

# The first two rows are the table's header and its rule.
/^\|/ {
    if (++rows <= 2)
        next
    columns = split(substr($0, 3, length($0) - 4), cells, / \| /)
    print ".TP\n" prose(cells[1] (columns == 3 ? " (" cells[2] ")" : ""))
    print prose(cells[columns])
    previous = "text"
    next
}

/^- / {
    print ".IP \\(bu 2\n" prose(substr($0, 3))
    previous = "text"
    next
}

{
    begin_paragraph()
    print prose($0)
    previous = "text"
}
