"""Checks and times the shapes that jobs take, on one thread and on all cores.

The ratios are to the quick-xml peer's plain job, //sku in products.csv, on the document from which
the shape's own is derived. The MARCXML, OSM and PubMed documents have no sku, so there the peer
only loads its table and copies. MB is the peak memory on all cores.
"""
import argparse
import gzip
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

import shape_inputs as inputs
from shape_inputs import encoded_as, keys_as
from workloads import PRODUCTS, rng

SLOW_SECONDS = 3
# A product's name ends in its number modulo this, which tells whose values were written.
NAME_MODULUS = 997
NAME_NUMBER = re.compile(rb'name\d*(?:="|>)[^"<]* (\d+)["<]')
BRAND = re.compile(rb'[ <]brand\d*(?:="|>)')
SKUS = "-e /feed/doc/sku -e /feed/doc/related/sku"


def lookup(options=SKUS, table="products.csv", values="name,brand"):
    return ["-t", table, "-v", values, *shlex.split(options)]


def stages(count, options=SKUS):
    return [word for n in range(count)
            for word in lookup(options, values=f"name=name{n},brand=brand{n}")]


def every(record):
    return record.products


def first(record):
    return record.products[:1]


def first_if(test):
    return lambda record: first(record) if test(record) else []


def repeated(count, products=every):
    return lambda record: [product for product in products(record) for _ in range(count)]


class Shape(NamedTuple):
    arguments: list[str] = lookup()
    selects: Callable = every       # the products that the job looks up in a record
    form: Callable = str.encode
    source: str = "records"
    piped: bool = False
    exact: bool = True              # if not, another product's row may be as near as the key's own


def typed(table, options, spell):
    return Shape(lookup(f"{SKUS} {options}", table), form=keys_as(spell))


SHAPES = {
    "plain": Shape(),
    # Paths
    "descendants": Shape(lookup("-e //sku")),
    "local-name": Shape(lookup("""-e '//*[local-name() = "sku"]'""")),
    "attribute-test": Shape(lookup("""-e '//sku[contains(@source, "eed")]'"""), first),
    "one-key": Shape(lookup("-e //doc/sku"), first),
    "earlier-child-test": Shape(
        lookup("""-e '//doc[shop = "north"]/sku'"""),
        first_if(lambda record: record.products[0] % 3 == 0), inputs.add_shop),
    "later-child-test": Shape(lookup("-e '//doc[price < 400]/sku'"),
                              first_if(lambda record: record.price < 400)),
    "sibling-test": Shape(lookup("-e '//sku[../price >= 25]'"),
                          first_if(lambda record: record.price >= 25)),
    "position": Shape(lookup("-e //related/sku[last()]"), lambda record: record.products[-1:]),
    "namespaces": Shape(
        lookup("-N f=urn:bench:feed -N i=urn:bench:item -e /f:feed/f:doc/i:sku "
               "-e /f:feed/f:doc/f:related/i:sku"), form=inputs.add_namespaces),
    # Where the key is
    "key-in-attribute": Shape(lookup("-e /feed/doc/sku/@ref -e /feed/doc/related/sku/@ref"),
                              form=inputs.move_keys_to_attributes),
    "key-in-child": Shape(lookup("-e /feed/doc -k sku=sku"), first),
    "key-in-sibling": Shape(lookup("-e //price -k sku=../sku"), first),
    "key-in-two-children": Shape(lookup("-e //doc -k sku=sku -k shop=shop", "shops.csv"),
                                 first, inputs.add_shop),
    "key-in-two-siblings": Shape(lookup("-e //doc/sku -k sku=. -k shop=../shop", "shops.csv"),
                                 first, inputs.add_shop),
    # The document's form
    "shuffled": Shape(form=inputs.shuffle_children),
    "doctype": Shape(form=inputs.add_doctype),
    "latin-1": Shape(form=encoded_as("ISO-8859-1")),
    "utf-16": Shape(form=encoded_as("UTF-16")),
    # Input and output
    "gzip-input": Shape(form=inputs.gzipped),
    "gzip-output": Shape(lookup(f"{SKUS} -o output.xml.gz")),
    "pipe": Shape(piped=True),
    "stats": Shape(lookup(f"{SKUS} --stats")),
    # Stages, and ways of writing
    "5-stages": Shape(stages(5), repeated(5)),
    "13-stages": Shape(stages(13), repeated(13)),
    "children": Shape(lookup("-e /feed/doc -k sku=sku --set writeAs=children"), first),
    "5-stages-of-siblings": Shape(stages(5, "-e /feed/doc/sku --set writeAs=siblings"),
                                  repeated(5, first)),
    "drop": Shape(lookup(f"{SKUS} --set onMiss=drop --set recordElement=/feed/doc"),
                  lambda record: record.products if max(record.products) < PRODUCTS else []),
    # Types of key
    "ignore-case": typed("products.csv", "--set ignoreCase=true", lambda n: inputs.sku(n).lower()),
    "cyrillic-keys": typed("russian.csv", "", inputs.russian_sku),
    "cyrillic-ignore-case": typed("russian.csv", "--set ignoreCase=true",
                                  lambda n: inputs.russian_sku(n).upper()),
    "number": typed("amounts.csv", "-k amount:number", lambda n: f"{n}.00"),
    "date": typed("days.csv", "-k day:date", lambda n: str(inputs.date(n))),
    "date-format": typed("days.csv", "-k day:date --set keyColumn.documentFormat=MM/dd/yyyy",
                         lambda n: f"{inputs.date(n):%m/%d/%Y}"),
    "pattern": typed("products.csv", "--key-pattern P[0-9]{7}", lambda n: f"no. {inputs.sku(n)}"),
    # Kinds of table
    "range": typed("ranges.csv", "--set rangeKey.start=first --set rangeKey.end=last",
                   lambda n: str(10 * n + n % 9)),
    "cidr": typed("networks.csv", "--set match=cidr", lambda n: f"{inputs.network(n)}.{n % 200}"),
    "domain": typed("domains.csv", "--set match=domain",
                    lambda n: f"https://cdn.{inputs.domain(n)}/"),
    "fuzzy-1-record-in-50": Shape(
        lookup("-e '/feed/doc[@id mod 50 = 0]/sku' --set match=fuzzy --set onMultiple=first",
               "towns.csv"),
        first_if(lambda record: record.id % 50 == 0), keys_as(inputs.mistyped_town), exact=False),
    "compiled": Shape(["-c", "compiled.conf.xml"]),
    "query-for-each-key": Shape(
        lookup(f"{SKUS} --query 'select name, brand from product where sku = ?'",
               "odbc:Driver=SQLite3;Database=products.sqlite")),
    # Documents that are mostly text
    "crawl": Shape(source="crawl"),
    "crawl-doctype": Shape(form=inputs.add_doctype, source="crawl"),
    "crawl-latin-1": Shape(form=encoded_as("ISO-8859-1"), source="crawl"),
    "crawl-cyrillic": Shape(form=inputs.russian_content, source="crawl"),
    # Other dense documents
    "marcxml": Shape(lookup("""-e '//datafield[@tag="650"]/subfield[@code="a"]'"""),
                     source="marcxml"),
    "osm": Shape(lookup("""-e '//tag[@k="ref"]/@v'"""), source="osm"),
    "pubmed": Shape(lookup("""-e '//MeshHeading/DescriptorName[@MajorTopicYN="Y"]/@UI'"""),
                    source="pubmed"),
}


def run(command, stdout=subprocess.DEVNULL):
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def compile_table(program):
    settings = lookup(f"{SKUS} --set tableFile=products.table --print-config")
    Path("compiled.conf.xml").write_bytes(run([program, *settings], subprocess.PIPE))
    run([program, "compile", "-c", "compiled.conf.xml"])


def command_of(program, shape, *options):
    command = [program, *options, *shape.arguments]
    if shape.piped:
        return ["sh", "-c", f"cat input | {shlex.join(command)}"]
    return [*command, "input"]


def output_and_memory(command):
    """Returns what the command wrote, and its peak memory in MB."""
    packed = Path("output.xml.gz")
    packed.unlink(missing_ok=True)
    output = run(["time", "-f", "%M", "-o", "peak", *command], subprocess.PIPE)
    if packed.exists():
        output = gzip.decompress(packed.read_bytes())
    return output, int(Path("peak").read_text()) * 1024 / 1e6


def check_values(name, shape, records, output):
    """Exits unless the output has a name and a brand for each product that should be found."""
    if output.startswith((b"\xff\xfe", b"\xfe\xff")):
        output = output.decode("utf-16").encode()
    expected = [product % NAME_MODULUS for record in records for product in shape.selects(record)
                if product < PRODUCTS]
    written = [int(number) for number in NAME_NUMBER.findall(output)]
    brands = len(BRAND.findall(output))
    if not expected:
        sys.exit(f"{name}: the document has no key to find; raise --scale")
    if not len(written) == brands == len(expected):
        sys.exit(f"{name}: {len(written)} names and {brands} brands, not {len(expected)} of each")
    if shape.exact and sorted(written) != sorted(expected):
        sys.exit(f"{name}: the values are from the wrong rows")


def best_seconds(command, rounds):
    times = []
    while len(times) < rounds and sum(times) < SLOW_SECONDS:
        start = time.perf_counter()
        run(command)
        times.append(time.perf_counter() - start)
    return min(times)


def measure(program, name, records, rounds):
    """Returns the seconds on one thread, the seconds on all cores, and the memory on all cores."""
    shape = SHAPES[name]
    on_one, on_all = command_of(program, shape, "-j1"), command_of(program, shape)
    output, memory = output_and_memory(on_all)
    check_values(name, shape, records, output)
    if output_and_memory(on_one)[0] != output:
        sys.exit(f"{name}: the outputs of one thread and of all cores differ")
    return best_seconds(on_one, rounds), best_seconds(on_all, rounds), memory


def print_source(source, names, arguments):
    """Prints the peer's row for a source, and a row for each of the source's shapes."""
    text, records = inputs.make_source(source, arguments.scale)
    Path("input").write_bytes(text.encode())
    quick = [os.path.join(arguments.folder, "quick"), "products.csv", "sku", "input"]
    memory = output_and_memory(quick)[1]
    peer = best_seconds(quick, arguments.rounds)
    print(f"| *quick-xml on {source}* | {peer:.3f} | | {memory:.0f} | 1.0 | |", flush=True)
    for name in names:
        rng.seed(name)
        with open("input", "wb") as document:
            document.write(SHAPES[name].form(text))
            # Otherwise the kernel writes the document out while a command is timed.
            os.fsync(document)
        one, every_core, memory = measure(arguments.program, name, records, arguments.rounds)
        print(f"| {name} | {one:.3f} | {every_core:.3f} | {memory:.0f} | {peer / one:.1f} "
              f"| {peer / every_core:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"shapes: {', '.join(SHAPES)}")
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("folder", type=os.path.abspath, help="holds the peer, named quick")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every shape")
    parser.add_argument("--scale", type=float, default=1, help="1 is about 30 MB a document")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many runs counts")
    arguments = parser.parse_intermixed_args()
    by_source = {}
    for name in arguments.names or SHAPES:
        if name not in SHAPES:
            parser.error(f"there is no shape {name}; --help lists them")
        by_source.setdefault(SHAPES[name].source, []).append(name)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        os.chdir(scratch)
        inputs.write_tables()
        compile_table(arguments.program)
        print("| shape | seconds, one thread | seconds, all cores | MB "
              "| times as fast as quick-xml, one thread | all cores |\n|---|--:|--:|--:|--:|--:|")
        for source, names in by_source.items():
            print_source(source, names, arguments)


if __name__ == "__main__":
    main()
