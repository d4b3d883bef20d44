#include "coordinator/formats/segy/text_header.h"

#include <iconv.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { CARDS = 40, CARD_BYTES = 80, LABEL_BYTES = 4, CLOSING_CARDS = 2 };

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

bool text_header_format(unsigned char text[SEGY_TEXT_BYTES], int revision, const char *head,
                        const char *body) {
    char cards[SEGY_TEXT_BYTES + 1];
    const char *closing =
        revision == 2 ? "SEG-Y_REV2.0\nEND TEXTUAL HEADER\n" : "SEG Y REV1\nEND TEXTUAL HEADER\n";
    for (int number = 1; number <= CARDS; number++) {
        char *card = &cards[(ptrdiff_t)(number - 1) * CARD_BYTES];
        snprintf(card, CARD_BYTES + 1, "C%2u%*s", (unsigned)number % 100, CARD_BYTES - 3, "");
        if (number > CARDS - CLOSING_CARDS)
            closing = fill_card(card, closing);
        else if (*head)
            head = fill_card(card, head);
        else
            body = fill_card(card, body);
    }
    memcpy(text, cards, SEGY_TEXT_BYTES);
    iconv_t converter = iconv_open("IBM037", "ASCII");
    if ((intptr_t)converter == -1)
        return false;
    iconv(converter, &(char *){cards}, &(size_t){SEGY_TEXT_BYTES}, &(char *){(char *)text},
          &(size_t){SEGY_TEXT_BYTES});
    iconv_close(converter);
    return true;
}

bool text_header_has(const unsigned char text[SEGY_TEXT_BYTES], const char *words) {
    unsigned char coded[SEGY_TEXT_BYTES];
    text_header_format(coded, 1, words, "");
    return memmem(text, SEGY_TEXT_BYTES, coded + LABEL_BYTES, strlen(words));
}
