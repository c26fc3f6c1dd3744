#!/usr/bin/env bash
# Sends standard input to the service at the URL $1, and prints the enriched document. A failure
# prints the service's reason on standard error. TOKEN_FILE may name the file of the service's token.
set -euo pipefail

answer=$(mktemp)
trap 'rm -f "$answer"' EXIT

# As an argument of curl's, the token would show in the list of processes.
authorization() {
    [[ -z ${TOKEN_FILE-} ]] || printf 'Authorization: Bearer %s\n' "$(<"$TOKEN_FILE")"
}

# --data-binary keeps line ends, which -d would drop. --retry asks again after a 503.
if curl --silent --show-error --fail-with-body --retry 3 --output "$answer" \
    --header @<(authorization) --header 'Content-Type: application/xml' \
    --data-binary @- "${1%/}/enrich"; then
    cat "$answer"
else
    cat "$answer" >&2
    exit 1
fi
