# Turns `isofd-coord --help` into a manual page, so that options and keys are written once.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

BEGIN {
    print ".TH ISOFD-COORD 1 \"\" \"isofd " version "\" \"User Commands\""
    print ".SH NAME\nisofd\\-coord \\- model seismic waves on GPUs or CPU cores"
    print ".ad l\n.nh"
}

/^Usage:/ { print ".SH SYNOPSIS\n.nf"; sub(/^Usage: */, ""); in_usage = 1 }
in_usage && !/^( *or: *)?isofd-coord/ { print ".fi\n.SH DESCRIPTION"; in_usage = 0 }
in_usage { sub(/^ *or: */, ""); print escape($0); next }

/^$/ { print ".PP"; next }
/^[A-Z].*:$/ { print ".SH " toupper(substr($0, 1, length($0) - 1)); next }

# A term is indented by two spaces, and two more part it from its text.
/^  [^ ]/ || /^ +--[a-z]/ {
    sub(/^ +/, "")
    gap = index($0 "  ", "  ")
    print ".TP\n\\fB" escape(substr($0, 1, gap - 1)) "\\fR"
    $0 = substr($0, gap)
}
/[^ ]/ { sub(/^ +/, ""); print escape($0) }

END {
    print ".SH SEE ALSO\n.BR isofd\\-view (1),\n.BR isofd\\-worker (1)"
    print ".PP\nThe manual is in share/doc/isofd, and the examples are in share/isofd/examples."
}
