#include "coordinator/formats/geometry/sps_unit.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Status check_agreement(UnitClaim a, UnitClaim b, Error *error) {
    if (a.metres == 0 || b.metres == 0 || fabs(a.metres / b.metres - 1) < 1e-3)
        return STATUS_OK;
    error_at(error, b.where, "the unit of length is %.9g m here, but %.9g m at %s:%d", b.metres,
             a.metres, a.where.file, a.where.line);
    return error_hint(error, "correct the header that is wrong, or set geometry.unit");
}

static bool names_other_unit(const char *header) {
    return fnmatch("*@(yard|link|chain|kilom| km|mile|vara|degree)*", header,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

Status sps_unit_read(SpsUnit *unit, SpsLine line, Error *error) {
    char text[100];
    snprintf(text, sizeof text, "%.*s", line.length, line.text);
    if (line.length < 4 || strncmp(text + 1, "20", 2) != 0 || !strchr(" 01", text[3]))
        return STATUS_OK;
    UnitClaim claim = {0, line.where}, *kept = text[3] == '1' ? &unit->by_factor : &unit->by_name;
    if (text[3] == '1') {
        for (char *comma; (comma = strchr(text, ','));)
            *comma = '.';
        claim.metres = strtod(text + 4 + strcspn(text + 4, "0123456789."), NULL);
    } else if (strcasestr(text, "feet") || strcasestr(text, "foot") || strcasestr(text, " ft")) {
        bool is_us = strcasestr(text, "americ") || strcasestr(text, "survey") || strstr(text, "US");
        claim.metres = is_us ? 1200.0 / 3937 : 0.3048;
    } else if (strcasestr(text, " metre") || strcasestr(text, " meter")) {
        claim.metres = 1;
    }
    if (!(claim.metres > 0 && claim.metres < 1e6)) {
        if (text[3] != '1' && names_other_unit(text))
            unit->strange = line.where;
        return STATUS_OK;
    }
    TRY(check_agreement(*kept, claim, error));
    *kept = claim;
    return check_agreement(unit->by_name, unit->by_factor, error);
}

Status sps_unit_settle(const SpsUnit *unit, double *metres, Error *error) {
    *metres = unit->by_factor.metres > 0 ? unit->by_factor.metres : unit->by_name.metres;
    if (*metres > 0)
        return STATUS_OK;
    *metres = 1;
    if (!unit->strange.file)
        return STATUS_OK;
    error_at(error, unit->strange, "this unit of length is not known");
    return error_hint(error, "add an H201 record with the metres in it");
}
