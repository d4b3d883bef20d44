#include "coordinator/formats/segy/text_header.h"

#include <iconv.h>
#include <stddef.h>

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

Status text_header_format(unsigned char text[SEGY_TEXT_BYTES], int revision, const char *head,
                          const char *body, Error *error) {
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
    iconv_t converter = iconv_open("IBM037", "ASCII");
    char *in = cards, *out = (char *)text;
    size_t in_left = SEGY_TEXT_BYTES, out_left = SEGY_TEXT_BYTES;
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &in_left, &out, &out_left);
        iconv_close(converter);
    }
    if (in_left == 0)
        return STATUS_OK;
    error_set(error, STATUS_INPUT,
              "SEG-Y's text header is EBCDIC, but this machine's C library lacks that conversion "
              "(IBM037)");
    return error_hint(error, "install its iconv modules (on Rocky, RHEL and Fedora, "
                             "glibc-gconv-extra), or write npy alone");
}
