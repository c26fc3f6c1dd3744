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


def run(workspace: Workspace, words: str, stdin: bytes = b"") -> Result:
    done = subprocess.run([workspace.program, *words.split()], cwd=workspace.folder, env=workspace.variables,
                          input=stdin, capture_output=True)
    return Result(done.returncode, done.stdout, done.stderr)


def compile_rows(workspace: Workspace, words: str, letter: str = "v") -> bytes:
    """Compiles small rows, a key with many rows and a large row. Returns a document of each key."""
    rows = [(f"k{n}.", f"{letter}{n}") for n in range(700)]
    rows += [("many", f"{letter}{n}") for n in range(200)] + [("long", letter * 2500)]
    workspace.write("t.csv", ("id,name\n" + "".join(f"{k},{v}\n" for k, v in rows)).encode())
    expect(run(workspace, f"compile -t t.csv {COMPILED} {words}").status, 0)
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


def test_any_damage_is_an_error_when_every_key_is_looked_up(workspace: Workspace) -> None:
    for seed, match in enumerate(["exact", "prefix"]):
        words = f"--set match={match} --set onMultiple=all"
        document = compile_rows(workspace, words)
        right = workspace.run(words, document).out
        expect(workspace.run(f"{COMPILED} {words}", document).out, right)
        whole = (workspace.folder / "t.table").read_bytes()
        swapped = whole[:72] + whole[1104:2136] + whole[72:1104] + whole[2136:]
        for copy in [*damaged_copies(whole, 200, seed), swapped, whole + b"\0"]:
            workspace.write("t.table", copy)
            result = workspace.run(f"{COMPILED} {words}", document)
            expect_error(result, b"t.table")
            expect(right.startswith(result.out), True)


def overwrite_in_use(workspace: Workspace, words: str, name: str, content: bytes, document: bytes) -> Result:
    """Overwrites the open compiled table, keeping its time, and then sends the document."""
    with subprocess.Popen([workspace.program, *words.split(), "--documents", "lines"], cwd=workspace.folder,
                          env=workspace.variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        send(process, b"<d/>\n")
        expect(process.stdout.readline(), b"<d/>\n")
        path = workspace.folder / name
        before = path.stat()
        path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        out, err = process.communicate(document + b"\n")
    return Result(process.returncode, out, err)


def test_overwriting_in_use_is_an_error(workspace: Workspace) -> None:
    for match in ("exact", "prefix"):
        words = f"--set match={match} --set onMultiple=last"
        compile_rows(workspace, words, "w")
        other = (workspace.folder / "t.table").read_bytes()
        for content in (other, other[:len(other) // 2], b"", bytes(len(other))):
            document = compile_rows(workspace, words)
            result = overwrite_in_use(workspace, f"-t t.csv -e //k {COMPILED} {words}", "t.table",
                                      content, document)
            expect_error(result, b"t.table")
            expect(result.out, document + b"\n")
            (workspace.folder / "t.table").unlink()


def test_each_policy_chooses_among_large_rows_as_in_memory(workspace: Workspace) -> None:
    rows = [f"{count},{n}{'x' * 3000}\n" for count in (1, 2, 3, 40) for n in range(count)]
    workspace.write("t.csv", ("id,name\n" + "".join(rows) + "k" * 5000 + ",v\n").encode())
    document = b"<d><k>1</k><k>2</k><k>3</k><k>40</k><k>5</k><k>" + b"k" * 5000 + b"</k></d>"
    expect(run(workspace, f"compile -t t.csv {COMPILED}").status, 0)
    for policy in ("first", "last", "all"):
        words = f"--set onMultiple={policy}"
        expect(workspace.run(f"{COMPILED} {words}", document), workspace.run(words, document))


def test_an_empty_table_misses_every_key(workspace: Workspace) -> None:
    workspace.write("t.csv", b"id,name\n")
    for match in ("exact", "prefix"):
        words = f"{COMPILED} --set match={match}"
        expect(run(workspace, f"compile -t t.csv {words}").status, 0)
        result = workspace.run(words, b"<k>7</k>")
        expect((result.status, result.out), (0, b"<k>7</k>"))


def copy_fixtures(workspace: Workspace) -> None:
    shutil.copytree(ROOT / "fixtures/table-file", workspace.folder, dirs_exist_ok=True)


def test_the_fixtures_of_each_format_open(workspace: Workspace) -> None:
    copy_fixtures(workspace)
    right = run(workspace, "-c paths.xml -D format=none", PATHS_DOCUMENT)
    expect(right.out.count(b"value="), len(PATHS))
    for _ in ("with the source", "without it"):
        for number in (1, 2):
            expect(run(workspace, f"-c paths.xml -D format={number}", PATHS_DOCUMENT), right)
        (workspace.folder / "paths.csv").unlink(missing_ok=True)
    typed = (workspace.folder / "typed.xml").read_bytes()
    workspace.write("typed.xml", typed.replace(b"version-1", b"version-2"))
    expect(run(workspace, "get -c typed.xml CAFÉ 1.2e3 20240229").out, b'{"price": "a"}\n')


def test_only_format_1_may_have_hours_without_a_period(workspace: Workspace) -> None:
    copy_fixtures(workspace)
    expect(run(workspace, "-c hours.xml", b"<k>29.2.2024 07:30</k>").out,
           b'<k meal="breakfast">29.2.2024 07:30</k>')
    expect_error(run(workspace, "compile -c hours.xml"), b"no am or pm")
    (workspace.folder / "version-1-hours.table").unlink()
    expect_error(run(workspace, "check -c hours.xml"), b"no am or pm")


def test_only_format_1_has_exponents_in_xpath_numbers(workspace: Workspace) -> None:
    copy_fixtures(workspace)
    document, enriched = b"<k>3000000000</k>", b'<k size="large">3000000000</k>'
    expect(run(workspace, "-c numbers.xml", document).out, enriched)
    expect(run(workspace, "compile -c numbers.xml").status, 0)
    expect(run(workspace, "-c numbers.xml", document).out, enriched)


def test_damage_to_format_1_raises_no_signal(workspace: Workspace) -> None:
    copy_fixtures(workspace)
    name = "version-1-paths.table"
    whole = (workspace.folder / name).read_bytes()
    rng = random.Random(1)
    # Most of a page is unused, so the heads of pages get damage of their own.
    heads = [page + rng.randrange(48) for page in range(0, len(whole), 4096) for _ in range(12)]
    copies = [whole[:at] + rng.randbytes(1) + whole[at + 1:] for at in heads]
    for copy in [*damaged_copies(whole, 100, 2), *copies]:
        workspace.write(name, copy)
        result = run(workspace, "-c paths.xml -D format=1", PATHS_DOCUMENT)
        if result.status or len(copy) < len(whole):
            expect_error(result, name.encode())


def test_overwriting_format_1_in_use_is_an_error(workspace: Workspace) -> None:
    name = "version-1-paths.table"
    whole = (ROOT / "fixtures/table-file" / name).read_bytes()
    other = whole.replace(b"xxx", b"yyy").replace(b'"hash":"', b'"hush":"')
    for content in (other, b"", whole):
        copy_fixtures(workspace)
        result = overwrite_in_use(workspace, "-c paths.xml -D format=1", name, content, PATHS_DOCUMENT)
        if content == whole:
            expect(result.status, 0)
        else:
            expect_error(result, name.encode())


def test_compile_replaces_either_format_and_no_other_lmdb_file(workspace: Workspace) -> None:
    for name in ("version-1-paths.table", "version-2-paths.table"):
        whole = (ROOT / "fixtures/table-file" / name).read_bytes()
        for content in (whole, whole[:5000], whole[:30]):
            workspace.write("t.table", content)
            expect(run(workspace, f"compile -t t.csv {COMPILED}").status, 0)
            expect(workspace.run(COMPILED, b"<k>7</k>").out, b'<k name="Oak">7</k>')
    foreign = (ROOT / "fixtures/table-file/version-1.table").read_bytes()
    foreign = foreign.replace(b"manifest", b"mangrove")
    workspace.write("t.table", foreign)
    expect_error(run(workspace, f"compile -t t.csv {COMPILED}"), b"not replaced")
    expect((workspace.folder / "t.table").read_bytes(), foreign)


if __name__ == "__main__":
    main(globals())
