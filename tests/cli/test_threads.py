"""What must hold for any number of threads. ThreadSanitizer runs these too.

usage: python3 test_threads.py PROGRAM
"""
import fcntl
import gzip
import json
import os
import re
import signal
import subprocess
import termios
import threading
from pathlib import Path

from harness import Failure
from running_program import Workspace, contents, enriched, expect, main, send, wait_until

JOBS = (1, 2, 7)


def page(number: int) -> bytes:
    """Mostly small; some are larger than any buffer, have no target or are malformed."""
    if number % 97 == 96:
        return b"<d><k>7</k>%d</bad>" % number
    if number % 50 == 49:
        return b"<d>%d</d>" % number
    padding = b"<p>%s</p>" % (b"x" * 1000) * (3000 if number % 250 == 20 else 0)
    return b"<d><k>7</k>%s<k>n%d</k></d>" % (padding, number)


PAGES = {f"{number // 100}/{number:03}.xml": page(number) for number in range(600)}
BAD = [name for name, text in PAGES.items() if b"</bad>" in text]


def lay_out(workspace: Workspace, folder: str) -> None:
    for name, text in PAGES.items():
        workspace.write(f"{folder}/{name}", text)


def test_output_messages_and_report_keep_their_order(workspace: Workspace) -> None:
    lay_out(workspace, "in")
    first = workspace.run("-j1 in")
    expect(re.findall(rb"<k>n(\d+)", first.out),
           re.findall(rb"<k>n(\d+)", b"".join(PAGES.values())))
    expect(re.findall(r"in/(\S+?):", first.err.decode()), BAD)
    for jobs in JOBS:
        expect(workspace.run(f"-j{jobs} in --report r.json"), first)
        report = json.loads((workspace.folder / "r.json").read_text())
        expect(report["failed"], [f"in/{name}" for name in BAD])
        expect((report["documents"], len(report["no_target"])), (600, 12))


def test_gzip_output_is_the_same(workspace: Workspace) -> None:
    text = b"<d>%s</d>" % b"".join(b"<k>7</k><p>%d</p>" % (n * n) for n in range(200000))
    workspace.write("in/a.xml.gz", gzip.compress(text, 1))
    packed = set()
    for jobs in JOBS:
        expect(workspace.run(f"-j{jobs} in/a.xml.gz -o one.xml.gz").status, 0)
        expect(workspace.run(f"-j{jobs} in -d out").status, 0)
        for name in ("one.xml.gz", "out/a.xml.gz"):
            packed.add((workspace.folder / name).read_bytes())
    expect([gzip.decompress(member) for member in packed], [enriched(text)])


def test_files_are_the_same(workspace: Workspace) -> None:
    lay_out(workspace, "in")
    good = {name: enriched(text) for name, text in PAGES.items() if name not in BAD}
    expect(workspace.run("-j7 in -d out").status, 1)
    expect(contents(workspace.folder / "out"), good)
    expect(workspace.run("-j7 in -i").status, 1)
    expect(contents(workspace.folder / "in"), {**PAGES, **good})


def test_fail_fast_does_all_before_the_failure_and_nothing_after(workspace: Workspace) -> None:
    lay_out(workspace, "in")
    first = workspace.run("-j1 in --fail-fast")
    expect(re.findall(rb"<k>n(\d+)", first.out)[-1], b"95")
    for jobs in JOBS:
        expect(workspace.run(f"-j{jobs} in --fail-fast"), first)
        expect(workspace.run(f"-j{jobs} in --fail-fast -d out{jobs}").status, 1)
        expect(sorted(contents(workspace.folder / f"out{jobs}")), list(PAGES)[:96])


def test_a_stream_keeps_its_order(workspace: Workspace) -> None:
    pages = list(PAGES.values()) + [page(number % 20) for number in range(20000)]
    answers = [text if b"</bad>" in text else enriched(text) for text in pages]
    for jobs in JOBS:
        result = workspace.run(f"-j{jobs} -0", b"\0".join(pages))
        expect(result.out.split(b"\0"), answers)
        expect(re.findall(rb"#(\d+):", result.err), [b"%d" % n for n in range(97, 600, 97)])


def test_a_stream_that_stops_does_not_wait_for_input(workspace: Workspace) -> None:
    for words in ("--documents lines --fail-fast", "--documents concat"):
        with workspace.start(f"-j3 {words}") as process:
            send(process, b"<k>7</k>\n<k>7</bad>\n<k>7</k>\n")
            expect(process.wait(), 1)
            expect(process.stdout.read(), enriched(b"<k>7</k>\n"))


def unread(pipe: object) -> bool:
    return any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))


def test_concat_finds_each_end_however_the_bytes_arrive(workspace: Workspace) -> None:
    documents = [
        b"\xef\xbb\xbf<?xml version='1.0'?>\n<!-- <k> --><?pi <k>?><k>7</k>",
        b"<!DOCTYPE d SYSTEM 'a>[' [<!-- ' ]> --><!ENTITY e \"<x/>]>'\"><?pi '?>]>"
        b"<d>&e;<k>7</k></d>",
        b"\n<!-- </d> -->\n<?xml\nversion='1.0'?>"
        b"<d a='/>' b=\"'>\"><![CDATA[</d>]]]]><k>7</k></d >",
        b"<?xml-stylesheet href='a'?><d><d/><d></d><!--></d>--><k>7</k>'></d>",
        b"\xef\xbb\xbf<e a='1'/>",
    ]
    stream = b"".join(documents)
    for text in (stream, gzip.compress(stream)):
        expect(workspace.run("--documents concat", text)[:2], (0, enriched(stream)))
        with workspace.start("-j3 --documents concat --stats") as process:
            for at in range(len(text)):
                send(process, text[at:at + 1])
                wait_until(lambda: not unread(process.stdin))
            expect(process.stdout.read(len(enriched(stream))), enriched(stream))
            expect(process.communicate()[1].startswith(b"documents: 5 (0 failed"), True)


def ask(process: object, key: int) -> bytes:
    send(process, b"<k>%d</k>\n" % key)
    return process.stdout.readline()


def test_hangup_reloads(workspace: Workspace) -> None:
    with workspace.start("--documents lines") as process:
        expect(b"Oak" in ask(process, 7), True)
        workspace.write("t.csv", b'id,name\n8,"Elm')
        process.send_signal(signal.SIGHUP)
        expect(process.stderr.readline().endswith(b"the old table is kept\n"), True)
        expect(b"Oak" in ask(process, 7), True)
        workspace.write("t.csv", b"id,name\n8,Elm\n")
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: b"Elm" in ask(process, 8))
        expect(ask(process, 7), b"<k>7</k>\n")
        process.communicate()
        expect(process.returncode, 0)


def test_under_load_each_document_sees_one_table(workspace: Workspace) -> None:
    workspace.write("t.csv", b"id,name\n7,v0\n")
    done = threading.Event()
    with workspace.start("-j4 --documents lines --reload 0.002") as process:
        def feed() -> None:
            while not done.is_set():
                send(process, (b"<d>" + b"<k>7</k>" * 200 + b"</d>\n") * 100)
            process.stdin.close()

        threading.Thread(target=feed, daemon=True).start()
        version = 0
        for line in process.stdout:
            names = re.findall(rb'name="v(\d+)"', line)
            expect(names, names[:1] * 200)
            if int(names[0]) == version:
                version += 1
                workspace.write("t.csv", b"id,name\n7,v%d\n" % version)
            if version == 20:
                done.set()
        expect((process.wait(), done.is_set()), (0, True))


def is_asleep(pid: int) -> bool:
    return all("\nState:\tS" in (task / "status").read_text()
               for task in Path(f"/proc/{pid}/task").iterdir())


def test_a_slow_reader_holds_the_threads_back(workspace: Workspace) -> None:
    text = b"<d><k>7</k>" + b"<p>%s</p>" % (b"x" * 1000) * 16000 + b"</d>"
    workspace.write("large.xml", text)
    with workspace.start("-j3" + " large.xml" * 3) as process:
        wait_until(lambda: unread(process.stdout) and is_asleep(process.pid))
        places = [int((link.parents[1] / "fdinfo" / link.name).read_text().split()[1])
                  for link in Path(f"/proc/{process.pid}/fd").iterdir()
                  if os.readlink(link).endswith("large.xml")]
        if not places or max(places) > 4 << 20:
            raise Failure(f"the threads have read {places} bytes")
        expect(process.communicate()[0], enriched(text) * 3)


def test_threads_share_a_query_and_a_table_file(workspace: Workspace) -> None:
    for n in range(200):
        workspace.write(f"in/{n:03}.xml", b"<d><k>7</k><j>%d</j></d>" % (n % 9))
    workspace.write("c.xml", b"""<components><component><fileName>t.csv</fileName>
        <hasColumnLabels>true</hasColumnLabels><tableFile>t.table</tableFile>
        <targetElement>//k</targetElement></component><component><maxCached>5</maxCached>
        <connectionString>Driver=SQLite3;Database=:memory:</connectionString>
        <sqlQuery>select ? * 2 as twice</sqlQuery><targetElement>//j</targetElement>
        </component></components>""")
    for words in (["compile", "-c", "c.xml"], ["-c", "c.xml", "-j4", "in"]):
        output = subprocess.check_output([workspace.program, *words], cwd=workspace.folder,
                                         env=workspace.variables)
    expect(output, b"".join(b'<d><k name="Oak">7</k><j twice="%d">%d</j></d>' % (n % 9 * 2, n % 9)
                            for n in range(200)))


def records(count: int) -> bytes:
    return b"".join(b"<r><k>%d</k><!-- </r>\n<r> --></r>\n" % (n % 9) if n % 9000 == 0 else
                    b"<r><k>%d</k></r>\n" % (n % 9) for n in range(count))


def test_one_document_is_shared_among_threads(workspace: Workspace) -> None:
    workspace.write("good.xml", b"<d>" + records(80000) + b"</d>")
    workspace.write("bad.xml", b"<d>" + records(60000) + b"</x>" + records(20000) + b"</d>")
    for name in "good.xml", "bad.xml":
        first = workspace.run(f"-j1 {name}")
        expect(first.out.count(b"Oak"), 8889 if name == "good.xml" else 6666)
        for jobs in JOBS[1:]:
            expect(workspace.run(f"-j{jobs} {name}"), first)


def test_all_before_a_fault_is_done_whichever_parser_finds_it(workspace: Workspace) -> None:
    left_to_libxml2 = b"<a xmlns:xml='http://www.w3.org/XML/1998/namespace'/>"
    for middle in b"", left_to_libxml2:
        for last_good, fault in (b"<a><b>", b"<c/></b></a>"), (b"", b"</x>"):
            good = b"<d>" + records(40000) + middle + records(5000) + last_good
            workspace.write("a.xml", good + fault + records(9000) + b"</d>")
            expected = workspace.run("-j1", good + b"</b></a>" * bool(last_good) + b"</d>").out
            expected = expected[:expected.rindex(b"</b></a>" if last_good else b"</d>")]
            for jobs in JOBS:
                result = workspace.run(f"-j{jobs} --limit depth=3 a.xml")
                expect((result.status, result.out == expected), (1, True))


def test_a_large_document_from_a_slow_pipe_is_not_held_back(workspace: Workspace) -> None:
    with workspace.start("-j3") as process:
        feeder = threading.Thread(target=send, args=(process, b"<d>" + records(50000) + b"<last/>"))
        feeder.start()
        out = b""
        while not out.endswith(b"<last/>"):
            out += os.read(process.stdout.fileno(), 1 << 20)
        feeder.join()
        out += process.communicate(records(50000) + b"</d>")[0]
    expect((process.returncode, out.count(b"Oak")), (0, 11110))


def large_table(first_padding: int, last_padding: int) -> bytes:
    """Some keys repeat. The padding of the first and last rows misleads the estimate of all."""
    rows = [b'%d,"n ""%d""",' % (n if n % 1000 else n // 3, n) for n in range(1, 90000)]
    rows[:5000] = [row + b"x" * first_padding for row in rows[:5000]]
    rows[-5000:] = [row + b"x" * last_padding for row in rows[-5000:]]
    rows[70000] = b"70001,short"
    return b"\n".join([b"id,name,padding", *rows, b""])


def test_a_table_loads_the_same(workspace: Workspace) -> None:
    workspace.write("d.xml", b"<d>%s</d>" % b"".join(b"<k>%d</k>" % n for n in range(0, 90000, 9)))
    for padding in ((0, 0), (600, 0), (0, 2400)):
        workspace.write("t.csv", large_table(*padding))
        first = workspace.run("-j1 -v name d.xml")
        expect(b'<k name="n &quot;1000&quot;">333</k>' in first.out, True)
        expect(re.findall(rb"t.csv:(\d+)", first.err), [b"70002", b"1001"])
        for jobs in JOBS[1:]:
            expect(workspace.run(f"-j{jobs} -v name d.xml"), first)


def test_a_table_fails_the_same(workspace: Workspace) -> None:
    workspace.write("d.xml", b"<k>7</k>")
    workspace.write("t.csv", large_table(0, 0).replace(b"\n80001,", b'\n"80001"x,'))
    first = workspace.run("-j1 d.xml")
    expect((first.out, b"t.csv:80002" in first.err), (b"", True))
    for jobs in JOBS[1:]:
        expect(workspace.run(f"-j{jobs} d.xml"), first)


if __name__ == "__main__":
    main(globals())
