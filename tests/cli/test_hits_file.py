"""Tests how a batch writes --hits, and what it tells the lookups of each document.

usage: python3 test_hits_file.py PROGRAM
"""
import gzip
import json

from crawls import PLAIN, expect, run_tests
from test_archives import make_tar, make_zip
from test_warc import response


def column(text, name):
    return [json.loads(line).get(name) for line in text.splitlines()]


def test_hits_keep_the_order_and_leave_out_failed_documents(folder):
    wanted = []
    for i in range(200):
        count = 20000 if i == 50 else i % 3
        folder.write(f"in/{i:03}.xml", b"<d>" + b"<k>7</k>" * count + b"</d>" * (i % 7 > 0))
        wanted += [f"in/{i:03}.xml"] * count * (i % 7 > 0)
    folder.write("in/z.warc", b"".join(response(i, PLAIN[:15 - i % 2]) for i in range(300)))
    wanted += [f"in/z.warc#{i + 1}" for i in range(0, 300, 2)]
    expect(column(folder.run("tag in -d out -j1 --hits -", 1).out, "document"), wanted)
    folder.run("tag in -j4 --hits h.gz", 1)
    expect(column(gzip.decompress(folder.read("h.gz")), "document"), wanted)


def test_a_stream_has_hits(folder):
    folder.run("tag --documents lines --hits h", 1, stdin=b"<k>7</k>\n<d><k>7</k>\n<k>8</k>\n")
    expect(column(folder.read("h"), "key"), [["7"], ["8"]])


def test_hits_are_private_and_replaced_only_with_an_output(folder):
    folder.write("a.xml", PLAIN)
    expect(folder.run("umask 022; chmod 600 a.xml; tag a.xml -o b --hits h && stat -c %a h").out,
           b"600\n")
    folder.run("tag -o b --hits h", 1, stdin=b"<d><k>8</k>")
    expect(column(folder.read("h"), "key"), [["7"]])


def test_each_document_has_its_address(folder):
    for name in "a b/é#100%.xml", "feed.xml?to=a%2Fb&c=d e":
        folder.write(f"in/{name}", PLAIN)
    folder.write("in/x.tar", make_tar({"./t/é b.xml": PLAIN}))
    folder.write("in/y.zip", make_zip({"z/é.xml": PLAIN}))
    folder.write("in/z.warc", response(1))
    folder.write("other/named.xml", PLAIN)
    out = folder.run("tag in other/named.xml -d out --hits - --base-url https://a.test/b").out
    expect(column(out, "url"), [
        "https://a.test/b/a%20b/%C3%A9%23100%25.xml", "https://a.test/b/feed.xml?to=a%2Fb&c=d%20e",
        "https://a.test/b/t/%C3%A9%20b.xml", "https://a.test/b/z/%C3%A9.xml",
        "http://site.test/1", "https://a.test/b/named.xml"])
    out = folder.filter("tag -o /dev/null --hits - --base-url https://a.test/b", PLAIN)
    expect(column(out, "url"), ["https://a.test/b"])


def test_path_is_the_file_or_the_entry_and_resuming_minds_it(folder):
    folder.write("in/a.xml", PLAIN)
    folder.write("in/b.tar", make_tar({"e/b.xml": PLAIN}))
    folder.write("p.csv", b"id,is\nin/a.xml,file\ne/b.xml,entry\n./in/a.xml,other\n")
    folder.write("c.xml", b"<component><fileName>p.csv</fileName><hasColumnLabels>true"
                 b"</hasColumnLabels><keyColumn from='$path'>id</keyColumn>"
                 b"<targetElement>/d</targetElement></component>")
    for name, wanted in ("in", b"file\nentry\n"), ("./in", b"other\nentry\n"):
        expect(folder.run(f"xmlenrich -c c.xml {name} -d out --resume && cat out/* |"
                          "grep -aoE 'file|entry|other'").out, wanted)


def test_resuming_loses_no_hits_and_minds_the_base_url(folder):
    folder.write("in/a.xml", PLAIN)
    folder.write("in/b.warc", response(0))
    folder.run("tag in -d out --resume")
    folder.write("in/c.xml", PLAIN)
    folder.run("tag in -d out --resume --hits h", 0, "skipped 2 files whose")
    expect(column(folder.read("h"), "document"), ["in/a.xml", "in/b.warc#1", "in/c.xml"])
    for current in 0, 3:
        folder.run("tag in -d out --resume --base-url http://a.test --report r")
        expect(folder.json("r")["up_to_date"], current)


if __name__ == "__main__":
    run_tests(globals())
