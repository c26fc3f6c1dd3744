"""Tests that threads share the tree limit, and that a document past a limit fails alone.

usage: python3 test_limits_in_batches.py PROGRAM
"""
import io
import tarfile

from crawls import PLAIN, TAGGED, expect, run_tests

TREE_MEGABYTES = 64
NEEDS_TREE = "//p/k"


def page(paragraphs):
    """Its tree takes about 500 bytes for each paragraph."""
    return b"<html>" + b"<p a=1>x" * paragraphs + b"<k>7</k>"


def tar_of(documents, suffix):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number, document in enumerate(documents):
            member = tarfile.TarInfo(f"{number}.{suffix}")
            member.size = len(document)
            archive.addfile(member, io.BytesIO(document))
    return packed.getvalue()


def batches(folder, documents, suffix):
    """Yields the arguments for the documents as files, a stream, an archive, and several."""
    for number, document in enumerate(documents):
        folder.write(f"files/{number}.{suffix}", document)
    folder.write("stream", b"\0".join(documents) + b"\0")
    folder.write("one/all.tar", tar_of(documents, suffix))
    for number in range(0, len(documents), 3):
        folder.write(f"several/{number}.tar", tar_of(documents[number:number + 3], suffix))
    for inputs in ("files -d out", "--documents nul stream -o out/all", "one -d out",
                   "several -d out"):
        folder.run("rm -rf out; mkdir out")
        yield inputs


def count_in_output(folder, text):
    return sum(path.read_bytes().count(text) for path in (folder.path / "out").rglob("*")
               if path.is_file())


def test_threads_share_the_tree_limit(folder):
    fits, too_large = page(100000), page(200000)
    documents = [fits, fits, too_large, fits, page(1), fits, too_large, fits, fits]
    for inputs in batches(folder, documents, "html"):
        peaks = []
        for jobs in 1, 4:
            peaks.append(folder.peak_memory(
                f"{inputs} --format html --limit tree={TREE_MEGABYTES}M -j{jobs}", 1, NEEDS_TREE))
            expect((inputs, count_in_output(folder, b"Oak")), (inputs, 7))
        expect((inputs, peaks, peaks[1] < peaks[0] + TREE_MEGABYTES), (inputs, peaks, True))


def test_many_waiting_trees_all_get_their_turn(folder):
    documents = [page(1 + number * 37 % 400) for number in range(240)]
    for inputs in batches(folder, documents, "html"):
        folder.run(f"xmlenrich -t t.csv -e {NEEDS_TREE} {inputs} --format html "
                   "--limit tree=1M -j8")
        expect((inputs, count_in_output(folder, b"Oak")), (inputs, 240))


def test_a_document_past_a_limit_fails_alone(folder):
    entity = b"<!DOCTYPE d [<!ENTITY e '" + b"x" * 10000 + b"'>]>"
    for limit, suffix, document in (
            ("hold=100K", "xml", b"<d><k>" + b"x" * 200000 + b"</k></d>"),
            ("depth=9", "xml", b"<d>" * 10 + b"</d>" * 10),
            ("expansion=1K", "xml", entity + b"<d>" + b"&e;" * 1000 + b"</d>"),
            ("tree=1M", "html", page(10000))):
        folder.run("rm -rf files one several")
        for inputs in batches(folder, [PLAIN, document, PLAIN, document, PLAIN], suffix):
            for jobs in 1, 4:
                said = folder.run(f"xmlenrich -t t.csv -e //d/k {inputs} --format {suffix} "
                                  f"--limit {limit} -j{jobs}", 1).err
                advice = f"--limit {limit.split('=')[0]}=N".encode()
                expect((limit, inputs, said.count(advice), count_in_output(folder, TAGGED)),
                       (limit, inputs, 2, 3))


if __name__ == "__main__":
    run_tests(globals())
