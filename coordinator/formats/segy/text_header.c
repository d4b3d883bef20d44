#include "coordinator/formats/segy/text_header.h"

#include <stdio.h>

enum { CARDS = 40, CARD_BYTES = 80, LABEL_BYTES = 4, CLOSING_CARDS = 2 };

/* Code page 037 for the printable ASCII characters, from the space on. iconv would need modules
 * that a bare machine may lack. */
static const unsigned char EBCDIC[] = {
    0x40, 0x5a, 0x7f, 0x7b, 0x5b, 0x6c, 0x50, 0x7d, 0x4d, 0x5d, 0x5c, 0x4e, 0x6b, 0x60, 0x4b, 0x61,
    0xf0, 0xf1, 0xf2, 0xf3, 0xf4, 0xf5, 0xf6, 0xf7, 0xf8, 0xf9, 0x7a, 0x5e, 0x4c, 0x7e, 0x6e, 0x6f,
    0x7c, 0xc1, 0xc2, 0xc3, 0xc4, 0xc5, 0xc6, 0xc7, 0xc8, 0xc9, 0xd1, 0xd2, 0xd3, 0xd4, 0xd5, 0xd6,
    0xd7, 0xd8, 0xd9, 0xe2, 0xe3, 0xe4, 0xe5, 0xe6, 0xe7, 0xe8, 0xe9, 0xba, 0xe0, 0xbb, 0xb0, 0x6d,
    0x79, 0x81, 0x82, 0x83, 0x84, 0x85, 0x86, 0x87, 0x88, 0x89, 0x91, 0x92, 0x93, 0x94, 0x95, 0x96,
    0x97, 0x98, 0x99, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7, 0xa8, 0xa9, 0xc0, 0x4f, 0xd0, 0xa1,
};

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80; /* in UTF-8 */
}

/* Fills one card from `text`, and returns what is left. */
static const char *fill_card(char card[CARD_BYTES], const char *text) {
    for (int column = LABEL_BYTES; column < CARD_BYTES && *text && *text != '\n'; column++) {
        card[column] = '?';
        if (*text >= ' ' && *text <= '~')
            card[column] = *text;
        for (text++; continues_character(*text);)
            text++;
    }
    return text + (*text == '\n');
}

void segy_format_text(unsigned char text[SEGY_TEXT_BYTES], const char *head, const char *body) {
    const char *closing = "SEG Y REV1\nEND TEXTUAL HEADER\n";
    for (int number = 1; number <= CARDS; number++) {
        char card[CARD_BYTES + 1];
        snprintf(card, sizeof card, "C%2u%*s", (unsigned)number % 100, CARD_BYTES - 3, "");
        if (number > CARDS - CLOSING_CARDS)
            closing = fill_card(card, closing);
        else if (*head)
            head = fill_card(card, head);
        else
            body = fill_card(card, body);
        for (int column = 0; column < CARD_BYTES; column++)
            *text++ = EBCDIC[card[column] - ' '];
    }
}
