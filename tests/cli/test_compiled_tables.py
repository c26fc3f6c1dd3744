"""Holds compiled tables to the right answer or an error: damaged, overwritten, and of each format.

usage: python3 test_compiled_tables.py PROGRAM
"""
import os
import random
import shutil
import subprocess

from harness import ROOT, Failure, Result
from running_program import Workspace, expect, main, send

COMPILED = "--set tableFile=t.table"
PATHS = [f"/{n}" for n in range(12)] + ["/many", "/long"]
PATHS_DOCUMENT = ("<d>" + "".join(f"<k>{path}/a</k>" for path in PATHS) + "<k>x</k></d>").encode()


def run(work: Workspace, words: str, stdin: bytes = b"") -> Result:
    done = subprocess.run([work.program, *words.split()], cwd=work.folder, env=work.variables,
                          input=stdin, capture_output=True)
    return Result(done.returncode, done.stdout, done.stderr)


def compile_rows(work: Workspace, words: str, letter: str = "v") -> bytes:
    """Compiles small rows, a key with many rows and a large row. Returns a document of each key."""
    rows = [(f"k{n}.", f"{letter}{n}") for n in range(700)]
    rows += [("many", f"{letter}{n}") for n in range(200)] + [("long", letter * 2500)]
    work.write("t.csv", ("id,name\n" + "".join(f"{k},{v}\n" for k, v in rows)).encode())
    expect(run(work, f"compile -t t.csv {COMPILED} {words}").status, 0)
    keys = sorted({key for key, _ in rows})
    return ("<d>" + "".join(f"<k>{key}</k><k>{key}z</k>" for key in keys) + "</d>").encode()


def damaged_copies(whole: bytes, flips: int, seed: int):
    rng = random.Random(seed)
    for at in [*range(0, 72, 3), *rng.sample(range(len(whole)), flips)]:
        yield whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1:]
    for size in [0, 7, 20, 71, len(whole) - 1, *rng.sample(range(len(whole)), 15)]:
        yield whole[:size]


def expect_error(result: Result, name: bytes) -> None:
    if result.status not in (1, 2) or name not in result.err:
        raise Failure(f"exit {result.status}: {result.err[-500:]!r}")


def test_any_damage_is_an_error_when_every_key_is_looked_up(work: Workspace) -> None:
    for seed, match in enumerate(["exact", "prefix"]):
        words = f"--set match={match} --set onMultiple=all"
        document = compile_rows(work, words)
        right = work.run(words, document).out
        expect(work.run(f"{COMPILED} {words}", document).out, right)
        whole = (work.folder / "t.table").read_bytes()
        swapped = whole[:72] + whole[1104:2136] + whole[72:1104] + whole[2136:]
        for copy in [*damaged_copies(whole, 200, seed), swapped, whole + b"\0"]:
            work.write("t.table", copy)
            result = work.run(f"{COMPILED} {words}", document)
            expect_error(result, b"t.table")
            expect(right.startswith(result.out), True)


def overwrite_in_use(work: Workspace, words: str, name: str, content: bytes,
                     document: bytes) -> Result:
    """Overwrites the open compiled table, keeping its time, and then sends the document."""
    with subprocess.Popen([work.program, *words.split(), "--documents", "lines"], cwd=work.folder,
                          env=work.variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        send(process, b"<d/>\n")
        expect(process.stdout.readline(), b"<d/>\n")
        path = work.folder / name
        before = path.stat()
        path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        out, err = process.communicate(document + b"\n")
    return Result(process.returncode, out, err)


def test_overwriting_in_use_is_an_error(work: Workspace) -> None:
    for match in ("exact", "prefix"):
        words = f"--set match={match} --set onMultiple=last"
        compile_rows(work, words, "w")
        other = (work.folder / "t.table").read_bytes()
        for content in (other, other[:len(other) // 2], b"", bytes(len(other))):
            document = compile_rows(work, words)
            result = overwrite_in_use(work, f"-t t.csv -e //k {COMPILED} {words}", "t.table",
                                      content, document)
            expect_error(result, b"t.table")
            expect(result.out, document + b"\n")
            (work.folder / "t.table").unlink()


def test_each_policy_chooses_among_large_rows_as_in_memory(work: Workspace) -> None:
    rows = [f"{count},{n}{'x' * 3000}\n" for count in (1, 2, 3, 40) for n in range(count)]
    work.write("t.csv", ("id,name\n" + "".join(rows) + "k" * 5000 + ",v\n").encode())
    document = b"<d><k>1</k><k>2</k><k>3</k><k>40</k><k>5</k><k>" + b"k" * 5000 + b"</k></d>"
    expect(run(work, f"compile -t t.csv {COMPILED}").status, 0)
    for policy in ("first", "last", "all"):
        words = f"--set onMultiple={policy}"
        expect(work.run(f"{COMPILED} {words}", document), work.run(words, document))


def test_an_empty_table_misses_every_key(work: Workspace) -> None:
    work.write("t.csv", b"id,name\n")
    for match in ("exact", "prefix"):
        words = f"{COMPILED} --set match={match}"
        expect(run(work, f"compile -t t.csv {words}").status, 0)
        result = work.run(words, b"<k>7</k>")
        expect((result.status, result.out), (0, b"<k>7</k>"))


def copy_fixtures(work: Workspace) -> None:
    shutil.copytree(ROOT / "fixtures/table-file", work.folder, dirs_exist_ok=True)


def test_the_fixtures_of_each_format_open(work: Workspace) -> None:
    copy_fixtures(work)
    right = run(work, "-c paths.xml -D format=none", PATHS_DOCUMENT)
    expect(right.out.count(b"value="), len(PATHS))
    for _ in ("with the source", "without it"):
        for number in (1, 2):
            expect(run(work, f"-c paths.xml -D format={number}", PATHS_DOCUMENT), right)
        (work.folder / "paths.csv").unlink(missing_ok=True)
    typed = (work.folder / "typed.xml").read_bytes()
    work.write("typed.xml", typed.replace(b"version-1", b"version-2"))
    expect(run(work, "get -c typed.xml CAFÉ 1.2e3 20240229").out, b'{"price": "a"}\n')


def test_format_1_finds_the_first_and_the_last_row_of_a_key(work: Workspace) -> None:
    copy_fixtures(work)
    config = (work.folder / "paths.xml").read_bytes()
    for policy in (b"first", b"last"):
        work.write("paths.xml", config.replace(b">all<", b">%s<" % policy))
        expect(run(work, "-c paths.xml -D format=1", PATHS_DOCUMENT),
               run(work, "-c paths.xml -D format=none", PATHS_DOCUMENT))


def test_only_format_1_may_have_hours_without_a_period(work: Workspace) -> None:
    copy_fixtures(work)
    expect(run(work, "-c hours.xml", b"<k>29.2.2024 07:30</k>").out,
           b'<k meal="breakfast">29.2.2024 07:30</k>')
    expect_error(run(work, "compile -c hours.xml"), b"no am or pm")
    (work.folder / "version-1-hours.table").unlink()
    expect_error(run(work, "check -c hours.xml"), b"no am or pm")


def test_only_format_1_has_exponents_in_xpath_numbers(work: Workspace) -> None:
    copy_fixtures(work)
    document, enriched = b"<k>3000000000</k>", b'<k size="large">3000000000</k>'
    expect(run(work, "-c numbers.xml", document).out, enriched)
    expect(run(work, "compile -c numbers.xml").status, 0)
    expect(run(work, "-c numbers.xml", document).out, enriched)


def test_damage_to_format_1_raises_no_signal(work: Workspace) -> None:
    copy_fixtures(work)
    name = "version-1-paths.table"
    whole = (work.folder / name).read_bytes()
    rng = random.Random(1)
    # Most of a page is unused, so the heads of pages get damage of their own.
    heads = [page + rng.randrange(48) for page in range(0, len(whole), 4096) for _ in range(12)]
    copies = [whole[:at] + rng.randbytes(1) + whole[at + 1:] for at in heads]
    for copy in [*damaged_copies(whole, 100, 2), *copies]:
        work.write(name, copy)
        result = run(work, "-c paths.xml -D format=1", PATHS_DOCUMENT)
        if result.status or len(copy) < len(whole):
            expect_error(result, name.encode())


def test_overwriting_format_1_in_use_is_an_error(work: Workspace) -> None:
    name = "version-1-paths.table"
    whole = (ROOT / "fixtures/table-file" / name).read_bytes()
    other = whole.replace(b"xxx", b"yyy").replace(b'"hash":"', b'"hush":"')
    for content in (other, b"", whole):
        copy_fixtures(work)
        result = overwrite_in_use(work, "-c paths.xml -D format=1", name, content, PATHS_DOCUMENT)
        if content == whole:
            expect(result.status, 0)
        else:
            expect_error(result, name.encode())


def test_compile_replaces_either_format_and_no_other_lmdb_file(work: Workspace) -> None:
    for name in ("version-1-paths.table", "version-2-paths.table"):
        whole = (ROOT / "fixtures/table-file" / name).read_bytes()
        for content in (whole, whole[:5000], whole[:30]):
            work.write("t.table", content)
            expect(run(work, f"compile -t t.csv {COMPILED}").status, 0)
            expect(work.run(COMPILED, b"<k>7</k>").out, b'<k name="Oak">7</k>')
    foreign = (ROOT / "fixtures/table-file/version-1.table").read_bytes()
    foreign = foreign.replace(b"manifest", b"mangrove")
    work.write("t.table", foreign)
    expect_error(run(work, f"compile -t t.csv {COMPILED}"), b"not replaced")
    expect((work.folder / "t.table").read_bytes(), foreign)


if __name__ == "__main__":
    main(globals())
