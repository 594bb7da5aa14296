#include "sections.h"

#include <stdio.h>
#include <string.h>

Section *sections;

void section_add(Section *section, const char *identifier, void (*measure)(void)) {
    snprintf(section->name, sizeof section->name, "%s", identifier);
    for (char *mark; (mark = strchr(section->name, '_'));)
        *mark = '-';
    section->measure = measure;
    Section **link = &sections;
    while (*link && (*link)->place <= section->place)
        link = &(*link)->next;
    section->next = *link;
    *link = section;
}
