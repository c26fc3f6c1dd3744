"""Tests --dry-run, --misses and --min-hit-rate on batches, streams and containers.

usage: python3 test_trying_batches.py PROGRAM
"""
import gzip
import json
import os
import pty
import random
import subprocess

from crawls import PLAIN, TAGGED, expect, run_tests
from test_archives import make_tar, make_zip
from test_warc import response

MISSING = b"<d><k>9</k></d>"
REJECT = "--set onMiss=reject --set recordElement=//k --rejects r.xml"


def snapshot(folder):
    return {str(path): (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
            for path in [folder.path, *folder.path.rglob("*")]}


def write_mixed_folder(folder):
    folder.write("in/a.xml.gz", gzip.compress(PLAIN))
    folder.write("in/b.html", b"<html><p><k>9</k>")
    folder.write("in/c.tar", make_tar({"a.xml": PLAIN, "b.xml": MISSING}))
    folder.write("in/d.zip", make_zip({"a.xml": PLAIN}))
    folder.write("in/e.warc.gz", gzip.compress(response(1, MISSING)))
    folder.write("in/f.css", b"k {}")


def test_a_dry_run_touches_nothing(folder):
    write_mixed_folder(folder)
    folder.write("lines", PLAIN + b"\n" + MISSING + b"\n")
    folder.run("tag in -d done --resume; echo old > h")
    before = snapshot(folder)
    files = f"--dry-run --hits h --misses m --report report {REJECT} --min-hit-rate 50"
    for where in ["in", "in -i", "in -d out --copy-rest --resume", "in -d done --resume",
                  "in -d done", "in/c.tar -o new.tar --resume", "lines --documents lines -o h2"]:
        out = folder.run(f"tag {where} {files}").out
        expect((where, out.startswith(b"t: hit rate 50% "), b"<d>" in out), (where, True, False))
        expect(snapshot(folder), before)


def test_a_dry_run_is_the_same_on_any_threads(folder):
    chance = random.Random(1)

    def document():
        keys = (int(chance.paretovariate(0.2)) for _ in range(chance.choice([1, 30, 3000])))
        return b"<d>" + b"".join(b"<k>%d</k>" % key for key in keys) + b"</d>"
    for i in range(40):
        folder.write(f"in/{i:02}.xml", document())
    folder.write("in/20.xml", b"<d>" + b"<k>failed</k>" * 9000)
    folder.write("in/z.tar", make_tar({f"{i}.xml": document() for i in range(40)}))
    outs = {folder.run(f"tag in --dry-run -j{jobs}", 1).out for jobs in (1, 2, 7)}
    expect([(b"at least" in out, b'"failed"' in out) for out in outs], [(True, False)])


def test_a_dry_run_of_one_long_line_is_short_and_small(folder):
    folder.write("a.xml", b"<d>" + b"".join(b"<k>7</k><k>x%d</k>" % i for i in range(200000))
                 + b"</d>")
    folder.write("b.xml", PLAIN)
    expect(len(folder.run("tag a.xml --dry-run").out) < 1000, True)
    small, large = (folder.peak_memory(f"{name} --dry-run | tail -1", 0)
                    for name in ("b.xml", "a.xml"))
    expect(large - small < 20, True)


def test_colour_is_for_a_terminal(folder):
    folder.write("a.xml", PLAIN)
    for no_colour, wanted in ("", True), ("1", False):
        master, terminal = pty.openpty()
        subprocess.run([folder.program, *"-q -t t.csv -e //k a.xml --dry-run".split()], check=True,
                       cwd=folder.path, stdout=terminal,
                       env={**os.environ, "TERM": "xterm", "NO_COLOR": no_colour})
        os.write(terminal, b"\0")
        shown = b""
        while not shown.endswith(b"\0"):
            shown += os.read(master, 4096)
        os.close(terminal)
        os.close(master)
        expect((b"\033[32m+ <k" in shown, b"\033" in shown), (wanted, wanted))


def test_misses_are_whole_after_resuming(folder):
    write_mixed_folder(folder)
    for _ in range(2):
        folder.run("rm -f m.gz; tag in -d out --resume --misses m.gz")
        lines = gzip.decompress(folder.read("m.gz")).splitlines()
        expect([json.loads(line)["document"] for line in lines],
               ["in/b.html", "in/c.tar#b.xml", "in/e.warc.gz#1"])


def test_too_few_hits_replace_nothing_but_what_explains_them(folder):
    write_mixed_folder(folder)
    folder.write("lines", PLAIN + b"\n" + MISSING + b"\n")
    for name in "out/b.html", "old", "h":
        folder.write(name, b"old")
    folder.write("r.xml", b"<rejects>\n</rejects>\n")

    def files():
        return {name: content for name, (_, content) in snapshot(folder).items() if content}

    before = files()
    for where in ["in -i", "in -d out --copy-rest --resume", "in -d out",
                  "in/c.tar -o old --resume", "lines --documents lines -o old"]:
        folder.run(f"tag {where} {REJECT} --min-hit-rate 51 --hits h --misses m --report report",
                   1, "is 50%")
        misses = folder.json("report")["stages"][0]["misses"]
        expect((len(folder.read("m").splitlines()), misses > 0), (misses, True))
        folder.run("rm m report")
        expect(files(), before)
        expect(list(folder.path.rglob(".xmlenrich-" + "?" * 16)), [])


def test_enough_hits_give_what_a_plain_run_does(folder):
    for name in "one", "two":
        for i in range(50):
            folder.write(f"{name}/in/{i}.xml", b"<d><k>7</k>" + b"<k>9</k>" * (i % 2) + b"</d>")
    folder.run(f"cp t.csv one; cd one; tag in -i {REJECT} --hits h")
    folder.run(f"cp t.csv two; cd two; tag in -i {REJECT} --hits h --min-hit-rate 66")
    folder.run("diff -r one two")
    expect(folder.read("two/in/1.xml"), TAGGED)


def test_the_rate_takes_in_the_inputs_that_resuming_skips(folder):
    folder.write("in/a.xml", PLAIN)
    folder.run("tag in -d out --resume --min-hit-rate 100")
    folder.run("tag in -d out --resume --min-hit-rate 100", 0, "up to date")
    folder.write("in/b.xml", MISSING)
    folder.run("tag in -d out --resume --min-hit-rate 51", 1, "(1 of 2)")
    folder.run("tag in -d out --resume --min-hit-rate 50")
    expect(folder.read("out/b.xml"), MISSING)


def test_a_file_that_changes_while_its_output_waits_is_kept(folder):
    folder.write("a.xml", PLAIN)
    folder.write("b.xml", b"<d>" + b"<k>7</k>" * 20000 + b"</d>")
    # The run cannot end until its hits are read, and the first comes once a.xml is enriched.
    folder.run("set -o pipefail; tag -i a.xml b.xml --min-hit-rate 1 --hits - --report report | "
               "{ read -r; echo new > a.xml; cat > /dev/null; }", 1, "this file changed")
    expect((folder.read("a.xml"), folder.read("b.xml").count(b"Oak")), (b"new\n", 20000))
    expect(folder.json("report")["failed"], ["a.xml"])


if __name__ == "__main__":
    run_tests(globals())
