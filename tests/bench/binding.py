"""Times the Python binding beside an lxml loop, on the small documents, in memory and in turns.

usage: python3 binding.py FOLDER    (the binding must be on PYTHONPATH)
"""
import csv
import os
import statistics
import sys
import time
from pathlib import Path

import xmlenrich
from lxml import etree

from bench import digest_of, make_workloads

ROUNDS = 7


def load_binding():
    return xmlenrich.Stage("small.conf.xml").enrich


def load_lxml():
    with open("products.csv", encoding="utf-8", newline="") as rows:
        table = {row[0]: (row[1], row[2]) for row in csv.reader(rows)}
    query = etree.XPath("//sku")

    def enrich(document):
        root = etree.fromstring(document)
        for element in query(root):
            if found := table.get(element.text):
                element.set("name", found[0])
                element.set("brand", found[1])
        return etree.tostring(root, encoding="utf-8")
    return enrich


def main():
    os.chdir(sys.argv[1])
    make_workloads()
    documents = [path.read_bytes() for path in sorted(Path("small").iterdir())]
    loaders = {"xmlenrich": load_binding, "lxml": load_lxml}
    if len({digest_of(b"".join(map(load(), documents)), "small") for load in loaders.values()}) > 1:
        sys.exit("the outputs differ")
    loads, loops = ({name: [] for name in loaders} for _ in range(2))
    for _ in range(ROUNDS):
        for name, load in loaders.items():
            start = time.perf_counter()
            enrich = load()
            loaded = time.perf_counter()
            for document in documents:
                enrich(document)
            loads[name].append(loaded - start)
            loops[name].append(time.perf_counter() - loaded)
    print("| in Python | load, s | loop, s | loop, times xmlenrich's |\n|---|--:|--:|--:|")
    for name in loaders:
        loop = statistics.median(loops[name])
        print(f"| {name} | {statistics.median(loads[name]):.3f} | {loop:.3f} "
              f"| {loop / statistics.median(loops['xmlenrich']):.1f} |")


if __name__ == "__main__":
    main()
