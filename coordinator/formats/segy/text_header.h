/* The text header of a SEG-Y file: 40 cards of 80 EBCDIC characters. */
#ifndef ISOFD_COORDINATOR_FORMATS_SEGY_TEXT_HEADER_H
#define ISOFD_COORDINATOR_FORMATS_SEGY_TEXT_HEADER_H

#include "coordinator/formats/segy/fields.h"

#include <stdbool.h>

/* Lays out the lines of `head`, then those of `body`, wrapping long ones and dropping what does not
 * fit above the two closing cards. A character outside ASCII becomes '?'. Returns whether the text
 * is EBCDIC; where the C library lacks that, it is ASCII, which the standard allows too. */
bool text_header_format(unsigned char text[SEGY_TEXT_BYTES], int revision, const char *head,
                        const char *body);

/* Whether it has these words on one card, in the code that text_header_format writes. */
bool text_header_has(const unsigned char text[SEGY_TEXT_BYTES], const char *words);

/* The line by which isofd's gathers say that they hold scattered waves alone. */
#define TEXT_DIRECT_SUBTRACTED "The direct wave has been subtracted"

#endif
