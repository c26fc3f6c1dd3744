"""What signals leave behind, and what a terminal shows.

usage: python3 test_interruption.py PROGRAM
"""
import json
import os
import pty
import re
import shutil
import signal
import subprocess
from contextlib import suppress

from harness import Failure
from running_program import Workspace, contents, enriched, expect, main, send, wait_until

# Every tenth takes several writes.
PAGES = {f"{n:03}.xml": b"<d>%s%d</d>" % (b"<k>7</k>" * (1 if n % 10 else 20000), n)
         for n in range(150)}
DONE = {name: enriched(text) for name, text in PAGES.items()}


def interrupt(workspace: Workspace, words: str, folder: str, number: int,
              after: int) -> dict[str, bytes]:
    """Sends a signal once page `after` is done, and returns what `folder` then holds."""
    for name in ("in", "out"):
        shutil.rmtree(workspace.folder / name, ignore_errors=True)
    for name, text in PAGES.items():
        workspace.write(f"in/{name}", text)
    watched = workspace.folder / folder / f"{after:03}.xml"
    with workspace.start(f"-j3 in {words}") as process:
        wait_until(lambda: watched.exists() and watched.read_bytes() == DONE[watched.name])
        process.send_signal(number)
        expect(process.communicate()[1], b"")
    return contents(workspace.folder / folder)


def visible(files: dict[str, bytes]) -> dict[str, bytes]:
    return {name: text for name, text in files.items() if not name.startswith(".xmlenrich-")}


def test_a_killed_run_in_place_tears_nothing(workspace: Workspace) -> None:
    for after in range(0, 150, 29):
        files = visible(interrupt(workspace, "-i", "in", signal.SIGKILL, after))
        expect([name for name in PAGES if files[name] not in (PAGES[name], DONE[name])], [])
        expect(workspace.run("-i in --include *").status, 0)
        expect(visible(contents(workspace.folder / "in")), DONE)


def test_a_killed_run_to_a_folder_is_resumed(workspace: Workspace) -> None:
    for after in range(0, 150, 29):
        words = "-d out --resume" if after % 2 else "-d out"
        files = visible(interrupt(workspace, words, "out", signal.SIGKILL, after))
        expect([name for name in files if files[name] != DONE[name]], [])
        result = workspace.run("-d out in --resume")
        expect((result.status, b"skipped %d file" % len(files) in result.err), (0, True))
        expect(visible(contents(workspace.folder / "out")), DONE)


def test_a_killed_run_loses_no_reject(workspace: Workspace) -> None:
    words = "-q -j3 -i in --set onMiss=reject --set recordElement=/d/r --rejects out.xml"
    for after in range(0, 60, 13):
        (workspace.folder / "out.xml").unlink(missing_ok=True)
        for n in range(60):
            workspace.write(f"in/{n:02}.xml", b"<d><r><k>x%d</k></r></d>" % n)
        watched = workspace.folder / f"in/{after:02}.xml"
        with workspace.start(words) as process:
            wait_until(lambda: watched.read_bytes() == b"<d></d>")
            process.kill()
        expect(workspace.run(words).status, 0)
        found = re.findall(rb"<k>x(\d+)", (workspace.folder / "out.xml").read_bytes())
        expect(list(dict.fromkeys(found)), [b"%d" % n for n in range(60)])
        # The document whose rename the kill prevented has its records twice.
        expect(len(found) <= 61, True)


def test_a_killed_compile_leaves_the_previous_file(workspace: Workspace) -> None:
    words = "--set tableFile=t.table"
    command = [workspace.program, "compile", "-t", "t.csv", "-e", "k", *words.split()]
    subprocess.run(command, cwd=workspace.folder, env=workspace.variables, check=True,
                   capture_output=True)
    before = (workspace.folder / "t.table").read_bytes()
    (workspace.folder / "t.csv").unlink()
    os.mkfifo(workspace.folder / "t.csv")
    with subprocess.Popen(command, cwd=workspace.folder, env=workspace.variables) as process:
        with (workspace.folder / "t.csv").open("wb", buffering=0) as rows:
            rows.write(b"id,name\n" + b"7,Elm\n" * 200000)
            process.kill()
    (workspace.folder / "t.csv").unlink()
    expect((workspace.folder / "t.table").read_bytes(), before)
    expect(workspace.run(words, b"<k>7</k>").out, b'<k name="Oak">7</k>')


def test_a_terminated_batch_leaves_no_temporary_file(workspace: Workspace) -> None:
    for after in range(0, 150, 49):
        files = interrupt(workspace, "-d out", "out", signal.SIGTERM, after)
        expect([name for name in files if files[name] != DONE.get(name)], [])


def test_each_signal_removes_the_output_and_writes_the_report(workspace: Workspace) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with workspace.start("-o out.xml --report r.json") as process:
            send(process, b"<d>")
            wait_until(lambda: len(list(workspace.folder.glob(".xmlenrich-*"))) == 2)
            process.send_signal(number)
            expect(process.wait(), -number)
        expect(sorted(os.listdir(workspace.folder)), ["r.json", "t.csv"])
        expect(json.loads((workspace.folder / "r.json").read_text())["documents"], 0)


def on_terminal(workspace: Workspace, words: str) -> bytes:
    """What the program writes to standard error when that is a terminal."""
    ours, theirs = pty.openpty()
    shown = b""
    with workspace.start(words, stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with suppress(OSError):  # how a terminal says that its other end has closed
            while piece := terminal.read(4096):
                shown += piece
    return shown


def test_progress_is_shown_only_on_a_terminal(workspace: Workspace) -> None:
    workspace.write("t.csv", b"id,name\n" + b"".join(b"%d,Oak\n" % n for n in range(200000)))
    workspace.write("in/a.xml", b"<k>7</k>")
    workspace.write("in/b.xml", b"<k>7</b>")
    shown = on_terminal(workspace, "-j1 in -d out")
    for pattern in (rb"\] +\d+% loading t: \d+ rows",
                    rb"\[#{6} {6}\]  50% 0/2 docs, 8 bytes, .*/s, \d+:\d\d left",
                    rb"\r\x1b\[Kxmlenrich: in/b.xml", rb"[\nK]xmlenrich: 1 of 2 documents failed"):
        if not re.search(pattern, shown):
            raise Failure(f"{pattern!r} is not in {shown!r}")
    expect(b"\x1b" in on_terminal(workspace, "-q in -d out"), False)
    expect(b"\r" in workspace.run("in -d out").err, False)


if __name__ == "__main__":
    main(globals())
