"""Tests tar and zip files, which Python writes and reads here.

usage: python3 test_archives.py PROGRAM
"""
import gzip
import io
import random
import tarfile
import zipfile

from crawls import PLAIN, TAGGED, expect, run_tests

LONG = b"<d>" + b"<k>7</k>" * 200000 + b"</d>"
ENTRIES = {"mimetype": b"application/epub+zip", "../up.xml": PLAIN, "/root/é.xml": PLAIN,
           "d/" * 60 + "long.xml": PLAIN, "about": PLAIN, "b.txt": b"<k>8</k>", "._a.xml": b"\0\5",
           "big.xml": LONG, "big": random.Random(1).randbytes(1500000), "none.xml": b"<d/>",
           "empty": b""}
FILTER = "--set onMiss=drop --set recordElement=//k"


def tagged(entries):
    return {name: text.replace(b"<k>7", b'<k name="Oak">7') for name, text in entries.items()}


def make_tar(entries, form=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form, pax_headers={"comment": "c"}) as tar:
        for name, text in entries.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime, entry.uname = len(text), 0o640, 1234, "ann"
            entry.pax_headers = {"size": str(len(text)), "SCHILY.xattr.user.a": "b"}
            tar.addfile(entry, io.BytesIO(text))
        for kind in tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE:
            entry = tarfile.TarInfo(f"{kind.decode()}.xml")
            entry.type, entry.linkname = kind, "about"
            tar.addfile(entry)
    return out.getvalue()


def read_tar(text):
    """The files' contents, and what else is known of each entry."""
    with tarfile.open(fileobj=io.BytesIO(text)) as tar:
        return ({entry.name: tar.extractfile(entry).read() for entry in tar if entry.isfile()},
                [(e.name, e.type, e.mode, e.mtime, e.uname, e.linkname,
                  {**e.pax_headers, "size": ""}) for e in tar])


class Pipe(io.BytesIO):
    """A zip that is written to this has a descriptor after each entry."""

    def seek(self, *_):
        raise OSError


def make_zip(entries, method=zipfile.ZIP_DEFLATED, out=None, wide=False):
    out = out or io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.comment = b"of the zip"
        for name, text in entries.items():
            entry = zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6))
            if name != "mimetype":
                entry.compress_type, entry.comment, entry.extra = method, b"note", b"zz\1\0z"
            with archive.open(entry, "w", force_zip64=wide) as file:
                file.write(text)
    return out.getvalue()


def read_zip(text):
    with zipfile.ZipFile(io.BytesIO(text)) as archive:
        return ({name: archive.read(name) for name in archive.namelist()},
                [archive.comment, *((e.filename, e.date_time, e.comment, e.extra, e.external_attr,
                                     e.compress_type == 0) for e in archive.infolist())])


def small_archives():
    """Samples for the fuzzer and the tests of faults."""
    entries = {"a.xml": PLAIN, "b.txt": b"b"}
    return {"a.tar": make_tar({"a.xml": PLAIN})[:3072] + bytes(1024), "a.zip": make_zip(entries),
            "b.zip": make_zip(entries, zipfile.ZIP_STORED, Pipe(), wide=True)}


def test_a_tar_keeps_all_but_the_edit(folder):
    for form in tarfile.PAX_FORMAT, tarfile.GNU_FORMAT:
        given = make_tar(ENTRIES, form)
        folder.write("a.tgz", gzip.compress(given, 1))
        out = folder.filter("LC_ALL=C.UTF-8 tag -j3", given)
        expect(read_tar(out), (tagged(ENTRIES), read_tar(given)[1]))
        folder.run("LC_ALL=C tag -j1 a.tgz -d out && tar tzf out/a.tgz")
        expect(gzip.decompress(folder.read("out/a.tgz")) == out, True)
        expect(folder.filter("xmlenrich -t t.csv -e //other", given) == given, True)
    expect(sorted(path.name for path in folder.path.rglob("*")), ["a.tgz", "a.tgz", "out", "t.csv"])


def test_a_zip_keeps_all_but_the_edit(folder):
    for given in [make_zip(ENTRIES), make_zip(ENTRIES, zipfile.ZIP_STORED, Pipe()),
                  make_zip(ENTRIES, out=Pipe(), wide=True), make_zip(ENTRIES, zipfile.ZIP_BZIP2)]:
        folder.write("a.epub", given)
        out = folder.filter("tag -j3", given)
        expect(read_zip(out), (tagged(ENTRIES), read_zip(given)[1]))
        expect(out[:58], given[:58])
        folder.run("tag -j1 -i a.epub")
        expect(folder.read("a.epub") == out, True)
        expect(folder.filter("xmlenrich -t t.csv -e //other", given) == given, True)


def test_a_zip_may_have_more_entries_than_16_bits_count(folder):
    entries = {"a.xml": PLAIN, **{f"{i}.txt": b"" for i in range(66000)}}
    with zipfile.ZipFile(io.BytesIO(folder.filter("tag", make_zip(entries, 0)))) as archive:
        expect((len(archive.infolist()), archive.read("a.xml"), archive.read("65999.txt")),
               (66001, TAGGED, b""))


def test_a_link_in_a_zip_is_no_document(folder):
    link = zipfile.ZipInfo("link.xml")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    with zipfile.ZipFile(folder.path / "a.zip", "w") as archive:
        archive.writestr(link, "a.xml")
    expect(folder.run("tag a.zip").out, folder.read("a.zip"))


def test_empty_archives_pass(folder):
    for name, text in ("a.tar", bytes(10240)), ("a.zip", make_zip({})):
        folder.write(name, text)
        expect(folder.run(f"tag {name}").out, text)


def test_a_compressed_entry_stays_compressed(folder):
    for make, read in (make_tar, read_tar), (make_zip, read_zip):
        files, _ = read(folder.filter("tag", make({"a.xml.gz": gzip.compress(PLAIN)})))
        expect(gzip.decompress(files["a.xml.gz"]), TAGGED)


def test_a_failed_entry_is_copied_but_does_not_pass_a_filter(folder):
    entries = {"bad.xml": b"<d><k>9</k>", "a.xml": PLAIN}
    for make, read in (make_tar, read_tar), (make_zip, read_zip):
        folder.write("a", make(entries))
        expect(read(folder.run("tag a", 1, "a#bad.xml:1:").out)[0], tagged(entries))
        expect(read(folder.run(f"tag a {FILTER}", 1).out)[0], {"bad.xml": b"", "a.xml": TAGGED})
        folder.run(f"tag -i a {FILTER}", 1, "not replaced")
        expect(folder.read("a"), make(entries))


def test_an_archive_inside_is_copied_but_does_not_pass_a_filter(folder):
    entries = {"inner.zip": make_zip({"b.xml": b"<d><k>9</k></d>"}), "a.xml": PLAIN}
    for make, read in (make_tar, read_tar), (make_zip, read_zip):
        folder.write("a", make(entries))
        expect(read(folder.run("tag a").out)[0], {**entries, "a.xml": TAGGED})
        expect(read(folder.run(f"tag a {FILTER}", 1, "a#inner.zip: an archive inside").out)[0],
               {"inner.zip": b"", "a.xml": TAGGED})


def test_a_damaged_or_encrypted_zip_entry_fails_alone(folder):
    good = make_zip({"bad.xml": b"<k>8</k>", "a.xml": PLAIN}, zipfile.ZIP_STORED)
    flags = good.index(b"PK\1\2") + 8
    for says, given in [("CRC", good.replace(b"<k>8", b"<k>7")),
                        ("encrypted", good[:flags] + b"\1" + good[flags + 1:])]:
        out = folder.run("tag", 1, says, given).out
        first = given.index(b"PK\3\4", 1)
        expect((out[:first], zipfile.ZipFile(io.BytesIO(out)).read("a.xml")),
               (given[:first], TAGGED))


def test_a_damaged_archive_replaces_nothing(folder):
    entries = {"a.xml": PLAIN, "b.xml": PLAIN}
    tar, packed = make_tar(entries, tarfile.GNU_FORMAT), make_zip(entries)
    offset = packed.rindex(b"PK\1\2") + 42
    for says, given in [("tar is cut short", tar[:1100]), ("tar is cut short", tar[:1540]),
                        ("tar is damaged", tar.replace(b"b.xml", b"c.xml")),
                        ("other data follows", tar + tar),
                        ("gzip data is damaged", gzip.compress(tar)[:-8] + bytes(8)),
                        ("no directory", packed[:-20]),
                        ("not where", packed[:offset] + bytes(4) + packed[offset + 4:])]:
        folder.write("a", given)
        folder.run("tag -i a", 1, says)
        expect(folder.read("a"), given)


def test_a_folder_gives_archives_but_not_what_merely_is_one(folder):
    for name in "a.zip", "a.docx", "a.jar", "a":
        folder.write(f"in/{name}", make_zip({"a.xml": PLAIN}))
    folder.write("in/a.tar.gz", gzip.compress(make_tar({"a.xml": PLAIN})))
    folder.write("in/a.txz", folder.filter("xz", make_tar({"a.xml": PLAIN})))
    expect(folder.run("tag in -d out && xz -t out/a.txz && ls out").out,
           b"a.tar.gz\na.txz\na.zip\n")
    folder.run("tag in -d out --include '*.docx'")
    expect(read_zip(folder.read("out/a.docx"))[0], {"a.xml": TAGGED})


def test_memory_is_flat(folder):
    entries = {"film.bin": bytes(100 << 20), "bomb.xml": b"<d>" + b" " * (100 << 20)}
    folder.write("a.zip", make_zip(entries))
    folder.write("a.tgz", gzip.compress(make_tar(entries), 1))
    peak = folder.peak_memory("a.zip a.tgz -d out -j2 --limit hold=1M", 1)
    expect((peak < 80, peak), (True, peak))


if __name__ == "__main__":
    run_tests(globals())
