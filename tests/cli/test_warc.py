"""Tests WARC files, which Python writes and reads here.

usage: python3 test_warc.py PROGRAM
"""
import base64
import gzip
import hashlib
import random
import uuid
import zlib

from crawls import PLAIN, TAGGED, expect, run_tests

XML = "Content-Type: application/xml\r\n"
BROTLI = b"\x0b\x07\x80" + PLAIN + b"\x03"  # one block that is stored


def record(number, block, kind="response", more="", length=None):
    if kind == "response":
        more += "Content-Type: application/http; msgtype=response\r\n"
    return (f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:test:{number}>\r\n"
            f"WARC-Date: 2024-01-01T00:00:00Z\r\nWARC-Target-URI: <http://site.test/{number}>\r\n"
            f"{more}Content-Length: {len(block) if length is None else length}\r\n\r\n"
            ).encode() + block + b"\r\n\r\n"


def response(number, body=PLAIN, headers=XML, status="200 OK", **options):
    return record(number, f"HTTP/1.1 {status}\r\n{headers}\r\n".encode() + body, **options)


def parse(text):
    """Yields each record's fields, its block and all its bytes."""
    at = 0
    while at < len(text):
        start = text.index(b"\r\n\r\n", at) + 4
        fields = dict(line.split(": ", 1) for line in text[at:start - 4].decode().split("\r\n")[1:])
        end = start + int(fields["Content-Length"])
        expect(text[end:end + 4], b"\r\n\r\n")
        yield fields, text[start:end], text[at:end + 4]
        at = end + 4


def converted(text):
    """The conversions' payloads, by the number of their original."""
    return {int(fields["WARC-Refers-To"][10:-1]): block for fields, block, _ in parse(text)
            if fields["WARC-Type"] == "conversion"}


def members(packed):
    while packed:
        decoder = zlib.decompressobj(31)
        text = decoder.decompress(packed)
        yield packed[:len(packed) - len(decoder.unused_data)], text
        packed = decoder.unused_data


def pack(text):
    return gzip.compress(text, 1, mtime=12345)


def chunked(body):
    pieces = [body[i:i + 7] for i in range(0, len(body), 7)]
    return b"".join(b"%X;a=b\r\n%s\r\n" % (len(p), p) for p in pieces) + b"0\r\nA: b\r\n\r\n"


def mixture(count):
    """Records of many sizes, so that their ends fall anywhere in a read."""
    chance = random.Random(1)
    sizes = [0, 10, 100, 1000] * 40 + [200000, 1500000]
    return [response(i, chance.randbytes(chance.choice(sizes)), "Content-Type: image/png\r\n")
            if i % 3 else response(i, b"<d>%s<k>7</k></d>" % (b"x" * chance.choice(sizes)))
            for i in range(count)]


def small_warcs():
    """Samples for the fuzzer and the tests of faults."""
    coded = XML + "Content-Encoding: %s\r\nTransfer-Encoding: chunked\r\n"
    given = [record(0, b"a: b\r\n", "warcinfo"), record(1, PLAIN, "resource"),
             response(2, chunked(zlib.compress(PLAIN)), coded % "deflate"),
             response(3, BROTLI, coded % "br")]
    return {"a.warc": b"".join(given), "a.warc.gz": b"".join(map(pack, given)),
            "whole.warc.gz": pack(b"".join(given[:2]))}


def test_a_conversion_follows_its_original_and_has_true_fields(folder):
    given = [record(0, b"a: b\r\n", "warcinfo"), response(1), response(2, b"<k>9</k>"),
             record(3, PLAIN, "resource", XML), record(4, PLAIN, "revisit", XML)]
    found = list(parse(folder.filter("tag", b"".join(given))))
    expect([whole for fields, _, whole in found if "WARC-Refers-To" not in fields], given)
    digest = "sha1:" + base64.b32encode(hashlib.sha1(TAGGED).digest()).decode()
    for number, (fields, block, whole) in (1, found[2]), (3, found[5]):
        expect(uuid.UUID(fields.pop("WARC-Record-ID")[1:-1]).version, 5)
        expect((whole[:10], block), (b"WARC/1.1\r\n", TAGGED))
        expect(fields, {"WARC-Type": "conversion", "WARC-Refers-To": f"<urn:test:{number}>",
                        "WARC-Target-URI": f"<http://site.test/{number}>",
                        "WARC-Date": "2024-01-01T00:00:00Z", "Content-Type": "application/xml",
                        "WARC-Block-Digest": digest, "WARC-Payload-Digest": digest,
                        "Content-Length": str(len(TAGGED))})


def test_codings_are_undone_unless_the_crawler_did_that(folder):
    bodies = [("gzip", pack(PLAIN)), ("x-gzip", pack(PLAIN[:4]) + pack(PLAIN[4:]) + b"\n"),
              ("deflate", zlib.compress(PLAIN)), ("deflate", zlib.compress(PLAIN)[2:-4]),
              ("br", BROTLI), ("br, GZIP", pack(BROTLI)), ("identity", pack(PLAIN)),
              *((name, PLAIN) for name in ("gzip", "deflate", "br", "zstd", "utf-8"))]
    given = []
    for name, body in bodies:
        headers = f"{XML}content-encoding: {name}\r\n"
        given.append(response(len(given), body, headers + "Content-Length: 30\r\n" * (
            name != "identity")))
        for stored in chunked(body), body:
            given.append(response(len(given), stored, headers + "Transfer-Encoding: chunked\r\n"))
    given.append(record(len(given), b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\n\n" + PLAIN))
    given.append(response(len(given), PLAIN, XML + "Content-Range: bytes 0-14/15\r\n", "206 Part"))
    expect(converted(folder.filter("tag", b"".join(given))),
           dict.fromkeys(range(len(given)), TAGGED))


def test_a_part_of_a_document_is_never_taken_for_all_of_it(folder):
    coded = XML + "Content-Encoding: gzip\r\n"
    for says, bad in [
            ("WARC-Truncated: length", response(1, more="WARC-Truncated: length\r\n")),
            ("only a segment", response(1, more="WARC-Segment-Number: 1\r\n")),
            ("status 206", response(1, PLAIN, XML + "Content-Range: bytes 0-14/99\r\n", "206 P")),
            ("15 of 99 bytes", response(1, PLAIN, XML + "Content-Length: 99\r\n")),
            ("chunked data is cut short",
             response(1, b"f\r\n%s\r\n" % PLAIN, XML + "Transfer-Encoding: chunked\r\n")),
            ("gzip data is cut short", response(1, pack(PLAIN)[:-1], coded)),
            ("gzip data is damaged", response(1, pack(PLAIN)[:-8] + bytes(8), coded)),
            ("cannot be undone", response(1, b"\x1f\x9d\x01", XML + "Content-Encoding: lzw\r\n")),
            ("<stdin>#2:1:", response(1, b"<d><k>7</k>"))]:
        out = folder.run("tag", 1, says, response(0) + bad + response(2)).out
        expect((bad in out, converted(out)), (True, {0: TAGGED, 2: TAGGED}))


def test_what_is_no_document_does_not_fail(folder):
    given = (response(0, b"", XML + "Content-Length: 99\r\n", "304 Not Modified")
             + response(1, PLAIN, "Content-Type: image/png\r\n", more="WARC-Truncated: time\r\n")
             + response(2, b"\x89PNG", "") + record(3, b"site.test. IN A 127.0.0.1"))
    expect(folder.filter("tag", given), given)


def test_reading_finds_the_record_after_a_bad_one(folder):
    first, last = folder.filter("tag", response(0)), response(2) + response(3)
    after = folder.filter("tag", last)
    for bad in [*(response(1, length=length) for length in (5, 300, 10 ** 15, "x", 10 ** 30)),
                response(1)[:30], response(1)[:-9], b"junk", b"junk\n" * 300000]:
        expect(folder.run("tag", 1, "#2", response(0) + bad + last).out, first + bad + after)
        expect(folder.run("tag", 1, "#2", response(0) + bad).out, first + bad)
        packed = pack(response(0)) + pack(bad) + pack(response(2)) + pack(response(3))
        folder.run("tag -o out.gz", 1, "#2", packed)
        expect(gzip.decompress(folder.read("out.gz")), first + bad + after)


def test_a_damaged_member_fails_alone(folder):
    good = [pack(response(i, b"<d>%s<k>7</k></d>" % str(list(range(99))).encode()))
            for i in range(4)]
    for at in range(1, len(good[1]), 11):
        flipped = good[1][:at] + bytes([good[1][at] ^ 0xFF]) + good[1][at + 1:]
        for bad in good[1][:at], *[flipped] * (at > 10):
            folder.write("in.warc.gz", good[0] + bad + good[2] + good[3])
            folder.run("tag in.warc.gz -o out.warc.gz", 1, "in.warc.gz#2: the gzip data is")
            before, after = folder.read("out.warc.gz").split(bad + good[2])
            expect((list(converted(gzip.decompress(before))),
                    list(converted(gzip.decompress(after)))), ([0], [2, 3]))
    expect(list(converted(folder.run("tag in.warc.gz", 1, "left out").out)), [0, 2, 3])
    folder.write("in.warc.gz", good[0] + good[1][:-3])
    folder.run("tag -i in.warc.gz", 1, "cut short")
    expect(folder.read("in.warc.gz").endswith(good[1][:-3]), True)


def test_damage_to_a_file_compressed_as_a_whole_fails_all_of_it(folder):
    folder.write("in.warc.gz", pack(b"".join(mixture(200)))[:-8] + bytes(8))
    folder.run("tag in.warc.gz -o out.warc.gz --hits h; s=$?; test ! -e out.warc.gz -a ! -s h "
               "&& exit $s", 1, "damaged")


def test_each_record_is_a_member_and_keeps_its_bytes(folder):
    given = mixture(900)
    folder.write("in.warc.gz", b"".join(map(pack, given)))
    folder.write("whole.gz", pack(b"".join(given)))
    folder.write("plain", b"".join(given))
    folder.run("tag in.warc.gz -j1 -o 1.gz && cat in.warc.gz | tag -j5 -o 5.gz && cmp 1.gz 5.gz &&"
               "tag whole.gz -o 2.gz && tag plain -j3 -o 3.gz && cmp 2.gz 3.gz")
    text = folder.run("tag plain").out
    for name in "1.gz", "2.gz":
        expect([one for _, one in members(folder.read(name))], [one for *_, one in parse(text)])
    expect([member for member, one in members(folder.read("1.gz")) if b"conversion" not in one],
           list(map(pack, given)))
    expect(list(converted(text)), list(range(0, 900, 3)))


def test_every_compression_serves_for_records(folder):
    given = [response(i) for i in range(3)]
    text = folder.filter("tag", b"".join(given))
    for program, suffix in ("zstd", "zst"), ("xz", "xz"), ("bzip2", "bz2"):
        packed = [folder.filter(program, one) for one in given]
        folder.write(f"a.{suffix}", b"".join(packed))
        expect(folder.run(f"tag -i a.{suffix} && {program} -dc a.{suffix}").out, text)
        expect([one in folder.read(f"a.{suffix}") for one in packed], [True] * 3)
        folder.run(f"tag -o b.{suffix}", 1, "#2", packed[0] + packed[1][:-30] + packed[2])
        after = folder.read(f"b.{suffix}").split(packed[2])[1]
        expect(converted(folder.filter(f"{program} -d", after)), {2: TAGGED})
    coded = response(0, folder.filter("zstd", PLAIN), XML + "Content-Encoding: zstd\r\n")
    expect(converted(folder.filter("tag", coded)), {0: TAGGED})


def test_members_may_end_anywhere(folder):
    text = b"".join(response(i) for i in range(20))
    for size in 1, 7, 100, 1000:
        packed = b"".join(pack(text[i:i + size]) for i in range(0, len(text), size))
        folder.run("tag -o out.gz", stdin=packed)
        expect([one for _, one in members(folder.read("out.gz"))],
               [one for *_, one in parse(folder.filter("tag", text))])


def test_a_second_run_adds_nothing(folder):
    folder.write("a.warc.gz", pack(response(0)) + pack(response(1)))
    folder.run("tag -i a.warc.gz && ls -i a.warc.gz >before && tag -i a.warc.gz &&"
               "ls -i a.warc.gz | cmp - before && tag a.warc.gz -o b.warc.gz && cmp ?.warc.gz")
    out = folder.run("tag -v name=tree a.warc.gz | tag -v name=tree | tag").out
    expect([block for _, block, _ in parse(out)][1:3], [TAGGED, TAGGED.replace(b"name", b"tree")])
    expect(len(list(parse(out))), 6)


def test_an_earlier_result_becomes_the_first_conversion_again(folder):
    folder.write("a.warc", response(0))
    folder.run("tag -i a.warc && tag -v name=tree -i a.warc && tag -i a.warc")
    expect([block for _, block, _ in parse(folder.read("a.warc"))][1:],
           [TAGGED, TAGGED.replace(b"name", b"tree")])


def test_the_warning_of_originals_names_the_policy(folder):
    for policy in "onMiss", "onHit", "onNoKey":
        folder.run(f"tag --set {policy}=drop --set recordElement=//k", 0, f"so {policy} removes",
                   response(0))


def test_a_filter_leaves_the_originals(folder):
    given = response(0, b"<d><r><k>7</k></r><r><k>9</k></r></d>")
    out = folder.run("tag --set onMiss=reject --set recordElement=//r --rejects r.xml", 0,
                     "keeps its original records", given).out
    expect((out.startswith(given), converted(out), b"<k>9</k>" in folder.read("r.xml")),
           (True, {0: b'<d><r><k name="Oak">7</k></r></d>'}, True))


def test_stopping_keeps_no_output(folder):
    folder.write("a.warc", response(0) + response(1, b"<k>9</k>") + response(2, b"<k>"))
    for options in "--fail-fast", "--set onMiss=fail":
        folder.run(f"tag a.warc -o b {options}; s=$?; test ! -e b && exit $s", 1, "a.warc#")


def test_the_report_counts_records_and_resuming_remembers_failures(folder):
    folder.write("in/crawl", response(0) + response(1, b"<k>") + record(2, b"", "request"))
    folder.run("tag in -d out --resume --report r.json", 1)
    report = folder.json("r.json")
    expect([report[name] for name in ("documents", "failed", "copied")],
           [2, ["in/crawl#2"], {"files": 0, "entries": 1}])
    expect((report["stages"][0]["hits"], report["formats"]["xml"]), (1, 2))
    folder.run("tag in -d out --resume", 1, "up to date, but some of its documents failed")


def test_memory_is_flat(folder):
    size = 100 << 20
    bomb = pack(b"<d>" + b" " * size + b"</d>")
    folder.write("in.warc.gz", pack(response(0, bytes(size), "Content-Type: video/mp4\r\n"))
                 + pack(response(1, bomb, XML + "Content-Encoding: gzip\r\n")) + pack(response(2)))
    peak = folder.peak_memory("in.warc.gz -o out.warc.gz -j2 --limit hold=90M", 1)
    expect((peak < 80, peak), (True, peak))
    expect(converted(list(members(folder.read("out.warc.gz")))[-1][1]), {2: TAGGED})


if __name__ == "__main__":
    run_tests(globals())
