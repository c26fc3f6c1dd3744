"""Holds each kind of table against a search of every row, and a compiled table against memory.

usage: test_kinds_against_a_scan.py PROGRAM
"""
import csv
import fnmatch
import ipaddress
import random
import re
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

ROUNDS = 25
NUMBERS = ["-1e3", "-100.5", "-100", "-1.01", "-1", "-.001", "0", "1e-30", "0.5", "1", "1.0",
           "1.000000000000000001", "1.0000000000000000011", "9", "10", "99", "100", "1e25"]

# Each maker returns the settings, the table's key cells, the targets' attributes, and a function
# that gives how badly a row fits a target: the less the better, and None for not at all.


def exact(rng):
    return ("<keyColumn from='@a0'>c0</keyColumn>"
            "<keyColumn from='@a1' type='number'>c1</keyColumn>",
            *([[rng.choice(["a", "é" * 400]), rng.choice(NUMBERS)] for _ in range(50)]
              for _ in range(2)),
            lambda row, key: 0 if row[0] == key[0] and Decimal(row[1]) == Decimal(key[1]) else None)


def ranges(rng):
    count = rng.randrange(1, 4)
    included = [(rng.random() < 0.5, rng.random() < 0.5) for _ in range(count)]
    settings = "".join(f"<rangeKey from='@a{n + 1}' start='c{2 * n + 1}' end='c{2 * n + 2}' "
                       f"startInclude='{start}' endInclude='{end}'/>"
                       for n, (start, end) in enumerate(included))
    keyed = rng.random() < 0.5
    settings += "<keyColumn from='@a0'>c0</keyColumn>" if keyed else ""

    def bounds():
        pair = sorted(rng.choices(NUMBERS, k=2), key=Decimal)
        return [bound if rng.random() < 0.85 else "" for bound in pair]

    def fit(row, key):
        for n, (with_start, with_end) in enumerate(included):
            value = Decimal(key[n + 1])
            start, end = Decimal(row[2 * n + 1] or "-inf"), Decimal(row[2 * n + 2] or "inf")
            if not (start < value < end or (start <= value <= end and (
                    value != start or with_start) and (value != end or with_end))):
                return None
        return 0 if not keyed or row[0] == key[0] else None

    rows = [[rng.choice("ac"), *(bound for _ in range(count) for bound in bounds())]
            for _ in range(rng.randrange(1, 80))]
    keys = [[rng.choice("abc"), *rng.choices([*NUMBERS, "-5", "2"], k=count)] for _ in range(60)]
    return settings, rows, keys, fit


def distance(wanted, key, costs):
    rows = [[n * costs["DELETE"] for n in range(len(wanted) + 1)]]
    for j, own in enumerate(key, 1):
        row = [j * costs["INSERT"]]
        for i, other in enumerate(wanted, 1):
            options = [rows[-1][i] + costs["INSERT"], row[-1] + costs["DELETE"],
                       rows[-1][i - 1] + (costs["REPLACE"] if own != other else 0)]
            if own.lower() == other.lower():
                options.append(rows[-1][i - 1] + costs["CASE"])
            if i > 1 and j > 1 and own == wanted[i - 2] and other == key[j - 2]:
                options.append(rows[-2][i - 2] + costs["TRANSPOSE"])
            row.append(min(options))
        rows.append(row)
    return rows[-1][-1]


def words(rng, count):
    return [["".join(rng.choices("abAéÉ😀", k=rng.randrange(1, 8)))] for _ in range(count)]


def fuzzy(rng):
    costs = {name: rng.choice([0, 10, 40, 90, 95, 100, 100, 300])
             for name in ("CASE", "TRANSPOSE", "DELETE", "INSERT", "REPLACE")}
    threshold, guesses = rng.choice([0, 100, 230, 500]), rng.random() < 0.4
    rows = words(rng, 30)
    settings = (f"<match>fuzzy</match><spellingThreshold>{threshold}</spellingThreshold><editCosts>"
                + ";".join(f"{name}={cost}" for name, cost in costs.items())
                + f"</editCosts><includeBestGuesses>{guesses}</includeBestGuesses>")
    keys = words(rng, 30)
    least = {key: min(distance(key, row[0], costs) for row in rows) for key, in keys}

    def fit(row, key):
        own = distance(key[0], row[0], costs)
        return own if own <= threshold or (guesses and own == least[key[0]]) else None

    return settings + "<keyColumn from='@a0'>c0</keyColumn>", rows, keys, fit


def fuzzy_by_default(rng):
    """Keys are a few slips away from a few words, so that near misses and ties are common."""
    def slip(word):
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(word) - 1)
            word = word[:at] + rng.choice([word[at + 1] + word[at], word[at], "é" + word[at + 1],
                                           "b" + word[at:at + 2]]) + word[at + 2:]
        return rng.choice([word, word, word.upper(), word.capitalize()])

    costs = {"CASE": 10, "TRANSPOSE": 90, "DELETE": 95, "INSERT": 95, "REPLACE": 100}
    if rng.random() < 0.5:
        costs = {name: rng.choice([10, 40, 100, 300]) for name in costs}
    guesses = rng.random() < 0.3
    stems = ["".join(rng.choices("abé😀", k=size)) for size in (4, 5, 7, 8, 9)]
    rows, keys = ([[slip(rng.choice(stems))] for _ in range(25)] for _ in range(2))
    settings = ("<match>fuzzy</match><editCosts>"
                + ";".join(f"{name}={cost}" for name, cost in costs.items())
                + f"</editCosts><includeBestGuesses>{guesses}</includeBestGuesses>")

    def rank(key, own, caseless):
        mixed = all(word not in (word.upper(), word.lower()) for word in (key, own))
        return distance(key, own, costs) if mixed else caseless

    def ranks(key):
        caseless = {own: distance(key.lower(), own.lower(), costs) for own, in rows}
        near = {}
        for own, cost in caseless.items():
            shorter = min(len(key), len(own))
            edits = distance(key.lower(), own.lower(), dict.fromkeys(costs, 1))
            if edits <= (shorter >= 5) + (shorter >= 8):
                near[own] = (1, rank(key, own, cost)) if edits else (0, distance(key, own, costs))
        if guesses and not near:
            return {own: rank(key, own, cost) for own, cost in caseless.items()
                    if cost == min(caseless.values())}
        return near

    known = {key: ranks(key) for key, in keys}
    return (settings + "<keyColumn from='@a0'>c0</keyColumn>", rows, keys,
            lambda row, key: known[key[0]].get(row[0]))


def longest(kind, rows, keys, size):
    """Only the longest that fits counts, even under onMultiple all."""
    def fit(row, key):
        own = size(row[0], key[0])
        return 0 if own and own == max(size(other[0], key[0]) for other in rows) else None

    return f"<match>{kind}</match><keyColumn from='@a0'>c0</keyColumn>", rows, keys, fit


def prefix(rng):
    return longest("prefix", words(rng, 60), words(rng, 60),
                   lambda row, key: len(row) if key.startswith(row) else 0)


def domain(rng):
    def hosts(most):
        return [[".".join(rng.choices(["a", "b", "ab", "B"], k=rng.randrange(1, most)))]
                for _ in range(30)]

    return longest("domain", hosts(4), hosts(6),
                   lambda row, key: len(row) * f".{key}".lower().endswith(f".{row}".lower()))


def cidr(rng):
    def address():
        bits = rng.choice([32, 128])
        number = rng.getrandbits(4) << bits - 4 | rng.getrandbits(2)
        return (ipaddress.IPv4Address if bits == 32 else ipaddress.IPv6Address)(number)

    def network():
        start = address()
        size = rng.choice([0, 1, 3, 4, 9, start.max_prefixlen - 1, start.max_prefixlen])
        return ipaddress.ip_network((start, size), strict=False)

    networks = {str(each): each for each in (network() for _ in range(20))}
    addresses = {str(each): each for each in (address() for _ in range(30))}
    return longest("cidr", [[text] for text in networks], [[text] for text in addresses],
                   lambda row, key: addresses[key] in networks[row] and networks[row].prefixlen + 1)


def language(rng):
    def tags():
        return [[rng.choice("-_").join(rng.choices(["en", "EN", "eng", "x", "us"],
                                                   k=rng.randrange(1, 5)))] for _ in range(40)]

    def size(row, key):
        """The lookup of RFC 4647, section 3.4."""
        own, subtags = (re.split("[-_]", tag.lower()) for tag in (row, key))
        while subtags and subtags != own:
            subtags.pop()
            while subtags and len(subtags[-1]) == 1:
                subtags.pop()
        return len(subtags)

    return longest("language", tags(), tags(), size)


def rules(kind, rng, make_rule, fits):
    """Each rule has a group, which is the exact part of a composite key."""
    caseless = rng.random() < 0.3
    return (f"<match>{kind}</match><ignoreCase>{caseless}</ignoreCase>"
            "<keyColumn from='@a0'>c0</keyColumn><keyColumn from='@a1'>c1</keyColumn>",
            [[rng.choice(["a", "ab"]), make_rule()] for _ in range(60)],
            [[rng.choice(["a", "ab", "b"]),
              "".join(rng.choices("aabbAéÉ😀1-", k=rng.randrange(1, 9)))]
             for _ in range(60)],
            lambda row, key: 0 if row[0] == key[0] and fits(row[1], key[1], caseless) else None)


def glob(rng):
    pieces = [*"aabAéÉ😀**?-", "[ab]", "[!a]", "[a-b1]", "[]a]", "[!é-]", "[*]"]
    return rules("glob", rng, lambda: "".join(rng.choices(pieces, k=rng.randrange(1, 6))),
                 lambda rule, key, caseless: re.match(fnmatch.translate(rule), key,
                                                      re.I if caseless else 0))


def regex(rng):
    atoms = [*"aabbAé😀.", r"\d", r"\D", r"\w", r"\W", r"\x61", r"\u00c9", "[ab]", "[^a]", r"[\dé-]"]
    repeats = [*[""] * 9, "*", "+", "?", "*?", "{2}", "{1,2}", "{0,2}?", "{2,}"]

    def term(depth):
        if rng.random() < 0.15:
            return rng.choice(["^", "$", r"\b", r"\B"])
        if depth == 2 or rng.random() < 0.8:
            return rng.choice(atoms) + rng.choice(repeats)
        opener = rng.choice(["(", "(?:", "(?i:", "(?-i:"])
        return opener + f"{rule(depth + 1)}){rng.choice(repeats)}"

    def rule(depth=0):
        return "|".join("".join(term(depth) for _ in range(rng.randrange(1, 5 - depth)))
                        for _ in range(rng.choice([1, 1, 1 + depth, 2])))

    return rules("regex", rng, rule,
                 lambda rule, key, caseless: re.search(rule, key, re.I if caseless else 0))


def by_scan(rows, key, fit, policy):
    fits = sorted((own, n) for n, row in enumerate(rows) if (own := fit(row, key)) is not None)
    best = [n for own, n in fits if own == fits[0][0]]
    if policy is None:
        last_of_key = {rows[n][0]: n for n in best}
        answers = [last_of_key[key[0]]] if key[0] in last_of_key else list(last_of_key.values())
        return str(answers[0]) if len(answers) == 1 else ""
    chosen = {"first": best[:1], "last": best[-1:], "all": [n for _, n in fits]}[policy]
    return ";".join(map(str, chosen))


def check(program, folder, make, rng):
    """Returns how many keys hit, or None if any answer differs."""
    settings, rows, keys, fit = make(rng)
    is_fuzzy = make in (fuzzy, fuzzy_by_default)
    policy = rng.choice(["first", "last", "all", *[None] * 2 * is_fuzzy])
    settings += f"<onMultiple>{policy}</onMultiple>" if policy else ""
    stored = "" if is_fuzzy or make in (ranges, glob, regex) else "<tableFile>t.table</tableFile>"
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as out:
        header = ["n", *(f"c{n}" for n in range(len(rows[0])))]
        csv.writer(out).writerows([header, *([n, *row] for n, row in enumerate(rows))])
    (folder / "c.xml").write_text(
        "<component><fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>"
        f"{settings}<valueMap><column label='n'/></valueMap>"
        f"<targetElement>//k</targetElement>{stored}</component>")
    keys = rng.choices(keys, k=300)  # more than a table looks ahead
    targets = "".join("<k" + "".join(f" a{n}='{part}'" for n, part in enumerate(key)) + "/>"
                      for key in keys)
    command, document = [program, "-q", "-c", folder / "c.xml"], f"<d>{targets}</d>".encode()
    output = subprocess.check_output(command, input=document)
    if stored:
        subprocess.check_output([program, "compile", "-c", folder / "c.xml"])
        (folder / "t.csv").unlink()
        compiled = subprocess.check_output(command, input=document)
        (folder / "t.table").unlink()
        if compiled != output:
            print(f"FAIL {settings} {policy} {rows}\nthe compiled table gives other answers")
            return None
    ours = [target.get("n", "") for target in ElementTree.fromstring(output)]
    for key, answer in {(tuple(key), answer) for key, answer in zip(keys, ours)}:
        if answer != (expected := by_scan(rows, key, fit, policy)):
            print(f"FAIL {settings} {policy} {rows}\n{key!a}: {answer!r}, not {expected!r}")
            return None
    return sum(map(bool, ours))


def main():
    makers = [exact, ranges, fuzzy, fuzzy_by_default, prefix, domain, cidr, language, glob, regex]
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for make in makers:
            rng = random.Random(6)
            hits = [check(sys.argv[1], Path(folder), make, rng) for _ in range(ROUNDS)]
            failed += None in hits or sum(hits) < 5 * ROUNDS
    print(f"{len(makers) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
