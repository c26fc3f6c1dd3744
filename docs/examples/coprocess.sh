#!/usr/bin/env bash
# Keeps one xmlenrich, with its table loaded, and asks it one document at a time.
coproc xmlenrich -c config/countries.xml --documents nul
for code in NO NA; do
    printf '<feed><doc><country>%s</country></doc></feed>\0' "$code" >&"${COPROC[1]}"
    IFS= read -r -d '' answer <&"${COPROC[0]}"
    echo "$answer"
done
