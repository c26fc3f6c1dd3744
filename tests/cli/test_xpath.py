"""Holds the XPath that people write against lxml, and against its promise of flat memory.

usage: /usr/bin/python3 test_xpath.py PROGRAM
"""
import os
import random
import re
import shlex
import sys

from crawls import expect, run_tests

try:
    from lxml import etree
except ImportError:
    # Debian's own Python is the one that has lxml.
    if sys.executable == "/usr/bin/python3":
        raise
    os.execv("/usr/bin/python3", ["/usr/bin/python3", *sys.argv])

# A target and a key. On RECORDS, none of them may hold more than a few records.
FLAT = [
    ("//k[../price > 10]", "."),
    ("//item[price >= 12 and not(gone)]/k", "."),
    ("//item[count(k) = 2 or .//k = 9]", "k[1]"),
    ("//*[local-name() = 'k' and namespace-uri() = 'urn:g']", "."),
    ("//*:k[starts-with(normalize-space(), '7')]", "normalize-space()"),
    ("//k[last()]", "."),
    ("//item[position() > last() - 2]/k", "."),
    ("//item[position() mod 2 = 0][k]/price", "../k[1]"),
    ("//item[following-sibling::item[1]/k = k]", "@id"),
    ("//item[@id != preceding-sibling::item[1]/@id]", "@id"),
    ("//item[count(preceding-sibling::item) > 3]/@id", "."),
    ("//price", "string(preceding-sibling::*[1])"),
    ("//price", "string(/feed/header/currency)"),
    ("//k", "string(ancestor::feed/header/currency)"),
    ("//item", "string(preceding-sibling::header[1]/currency)"),
    ("/feed[header[1]/currency = 7]//k[text() = '8']", "."),
    ("//k[. = 7]/following-sibling::*[1]", "substring(../@id, 1, 1)"),
    ("//item/price/../k", "."),
    ("//item", "string((preceding-sibling::item)[last()]/k)"),
    ("//item", "string((following-sibling::item)[1]/k)"),
    ("//item", "string(preceding-sibling::item[last()]/@id)"),
    ("//item[following-sibling::*[position() <= 2 and gone]]", "@id"),
]
# These hold or keep more, but take linear time.
LINEAR = [
    ("//item[not(@id = preceding-sibling::item/@id)]", "@id"),
    ("//item[not(price < ../item/price)]", "@id"),
    ("//k[not(. = following::k)]", "."),
    ("//k[preceding::currency]", "string(preceding::currency[1])"),
    ("//item[count(following-sibling::item) mod 3 = 0]", "@id"),
    ("//item[sum(../item/price) > 1]", "@id"),
    ("//*[k]", "k[1]"),
    ("//k[. = ancestor::feed/header/currency]", "."),
    ("//item[not(k = parent::feed/item/price)]", "@id"),
    ("//k[not(. = ancestor::item/preceding-sibling::item/k)]", "."),
    ("//k[count(ancestor::feed//k) > 1]", "sum(ancestor::feed/header/currency)"),
    ("//k[ancestor::*[sum(item/price) > 1]]", "."),
    ("//item[following-sibling::item[last()]/@id = @id]", "@id"),
    ("//k", "string((preceding::currency)[last()])"),
    ("//k", "string(ancestor::feed/descendant::currency[last()])"),
    ("//k/../following-sibling::item", "@id"),
]


def feed(rng, records):
    def item():
        children = [f"<price>{rng.randrange(8, 15)}</price>"] + [rng.choice([
            "<k>7</k>", "<k>8</k>", "<k> 7 </k>", "<k>9</k>", "<g:k>8</g:k>", "<gone/>",
            "<more><k>9</k></more>"]) for _ in range(rng.randrange(4))]
        rng.shuffle(children)
        return f"<item id='{rng.choice('789')}'>{''.join(children)}</item>\n"

    items = "".join(item() for _ in range(records))
    return f"<feed xmlns:g='urn:g'><header><currency>7</currency></header>{items}</feed>".encode()


def arguments(target, key):
    return f"-t t.csv -e {shlex.quote(target)} -k {shlex.quote('id=' + key)}"


def expected(document, target, key):
    root = etree.fromstring(document)
    for node in root.xpath(re.sub(r"\*:(\w+)", r"*[local-name() = '\1']", target)):
        element = node if etree.iselement(node) else node.getparent()
        value = node if node is not element and key == "." else element.xpath(f"string({key})")
        if name := {"7": "Oak", "8": "Elm"}.get(value.strip()):
            element.set("name", name)
    return etree.tostring(root, method="c14n")


def test_results_are_those_of_lxml(folder):
    rng = random.Random(18)
    for target, key in FLAT + LINEAR:
        # The larger document is read in several pieces.
        documents = [feed(rng, 1500 if (target, key) in FLAT else 200), feed(rng, 5)]
        wanted = [expected(document, target, key) for document in documents]
        expect((target, b"name=" in wanted[0]), (target, True))
        for engine in "auto", "tree":
            out = folder.filter(f"xmlenrich -q {arguments(target, key)} --engine {engine} "
                                "--documents nul", b"\0".join(documents))
            got = [etree.tostring(etree.fromstring(document), method="c14n")
                   for document in out.rstrip(b"\0").split(b"\0")]
            expect((target, key, engine, got == wanted), (target, key, engine, True))


def test_memory_is_flat(folder):
    """The tree limit counts all nodes that are kept, and hold all bytes."""
    folder.write("d.xml", feed(random.Random(1), 60000))
    for target, key in FLAT:
        folder.run(f"xmlenrich -q {arguments(target, key)} --limit hold=64K --limit tree=3M "
                   "d.xml > /dev/null")


def test_time_is_linear(folder):
    """In quadratic time, each would take minutes."""
    folder.write("d.xml", feed(random.Random(1), 100000))
    for target, key in LINEAR:
        folder.run(f"ulimit -t 30; xmlenrich -q {arguments(target, key)} d.xml > /dev/null")


def test_what_waits_counts_against_a_limit(folder):
    folder.write("in/a.xml", b"<k>" + b"<k/>" * 1000000 + b"</k>")
    folder.write("in/b.xml", b"<k>7<price/></k>")
    for target, limit in [("//k", "hold"), ("//k[../price or price]", "hold"),
                          ("(//k)[1]", "tree")]:
        folder.run(f"rm -rf out; xmlenrich -t t.csv -e '{target}' -d out in --limit {limit}=8M", 1,
                   f"past the {limit} limit")
        expect(folder.read("out/b.xml"), b'<k name="Oak">7<price/></k>')


def test_a_text_that_was_given_up_is_not_guessed(folder):
    folder.write("d.xml", b"<d>" + b"<p>some text</p>" * 200000 + b"<k>7</k></d>")
    command = "xmlenrich -t t.csv -e \"//k[contains(.., 'text')]\" d.xml"
    expect(folder.run(command).out[-23:], b'<k name="Oak">7</k></d>')
    folder.run(f"{command} --limit hold=1M", 1, "past the hold limit")


if __name__ == "__main__":
    run_tests(globals())
