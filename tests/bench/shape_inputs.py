"""The documents and tables of the shapes.

A source is a plain document with a list of its records, from which a shape's values are foretold.
A form is a function that rewrites a source's text. Product n is row n of every table.
"""
import csv
import datetime
import functools
import gzip
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import dense
import workloads
from workloads import PRODUCTS, PROLOG, rng

SOURCE_BYTES = 30e6
SKU = re.compile(r"P(\d{7})")
PRICE = re.compile(r'"EUR">([\d.]+)')
SHOPS = ("north", "south", "west")


class Record(NamedTuple):
    id: int
    price: float
    products: list[int]


def feed_record(words):
    bodies = [workloads.text(words) for _ in range(200)]

    def record(number):
        text = workloads.record(number, rng.choice(bodies))
        return text, SKU.findall(text)
    return record


def make_source(name, scale):
    """Returns the text and the records."""
    rng.seed(name)
    root, make_record = {
        "records": ("feed", feed_record(12)),
        "crawl": ("feed", feed_record(1200)),
        "marcxml": ('collection xmlns="http://www.loc.gov/MARC21/slim"', dense.marc),
        "osm": ('osm version="0.6"', dense.osm),
        "pubmed": ("PubmedArticleSet", dense.pubmed),
    }[name]
    texts, records, size = [], [], 0
    while size < SOURCE_BYTES * scale:
        text, keys = make_record(len(records))
        price = PRICE.search(text)
        records.append(Record(len(records), float(price[1]) if price else 0,
                              [int(key.lstrip("P")) for key in keys]))
        texts.append(text)
        size += len(text.encode())
    return f"{PROLOG}<{root}>\n{''.join(texts)}</{root.split()[0]}>\n", records


def sku(product):
    return f"P{product:07d}"


def russian_sku(product):
    return f"Товар-{product}"


def date(product):
    return datetime.date.fromordinal(700_000 + product)


def network(product):
    return f"{20 + product // 65536}.{product // 256 % 256}.{product % 256}"


def domain(product):
    return f"store-{product}.{'example' if product % 2 else 'com.example'}"


def town(product):
    """A name of four syllables and an ending. No two products have the same."""
    rest, letters = product * 7_368_787 % 70**4, ""
    for _ in range(4):
        rest, syllable = divmod(rest, 70)
        letters += "bcdfghlmnprstw"[syllable // 5] + "aeiou"[syllable % 5]
    return letters.title() + ("ton", "ford", "bury", "field", "wick")[product % 5]


def mistyped_town(product):
    """Within two edits of the product's town, or far from every town if there is no such row."""
    if product >= PRODUCTS:
        return f"{town(product)} Heath"
    letters = list(town(product))
    for _ in range(product % 3):
        letters[rng.randrange(len(letters))] = rng.choice(["", "e", "k", "y"])
    return "".join(letters)


def keys_as(spell):
    spell = functools.cache(spell)
    return lambda text: SKU.sub(lambda found: spell(int(found[1])), text).encode()


def encoded_as(encoding):
    def encode(text):
        declared = PROLOG.replace("UTF-8", encoding) + text.removeprefix(PROLOG)
        return declared.encode(encoding, errors="xmlcharrefreplace")
    return encode


def add_shop(text):
    """Each record starts with the shop that has its first product."""
    return re.sub(r"(  <url>.*\n.*?P(\d{7}))",
                  lambda found: f"  <shop>{SHOPS[int(found[2]) % 3]}</shop>\n{found[1]}",
                  text).encode()


def shuffle_children(text):
    """Each record gets two optional fields, and has its children in an order of its own."""
    optional = [f"  <field{n}>{n}</field{n}>" for n in range(20)]

    def shuffle(found):
        children = found[2].splitlines() + rng.sample(optional, 2)
        rng.shuffle(children)
        return "\n".join([found[1], *children, "</doc>"])
    return re.sub(r"(<doc [^>]*>)\n(.*?)</doc>", shuffle, text, flags=re.DOTALL).encode()


def move_keys_to_attributes(text):
    for old, new in (("><![CDATA[", ' ref="'), ("]]></sku>", '"/>'), ("<sku>", '<sku ref="'),
                     ("</sku>", '"/>')):
        text = text.replace(old, new)
    return text.encode()


def add_namespaces(text):
    text = text.replace("<feed>", '<feed xmlns="urn:bench:feed">')
    text = text.replace(' lang="en">', ' lang="en" xmlns:item="urn:bench:item">')
    return text.replace("sku>", "item:sku>").replace("<sku ", "<item:sku ").encode()


def add_doctype(text):
    return text.replace(PROLOG, PROLOG + '<!DOCTYPE feed [<!ENTITY nbsp "&#160;">]>\n').encode()


def russian_content(text):
    """Each content becomes Russian words of about as many bytes."""
    words = "река сигнал бумага окно сад север медь станция музей мост и в на".split()

    @functools.cache
    def content(size):
        return f"<content>{' '.join(rng.choices(words, k=size // 9))}</content>"
    return re.sub("<content>.*", lambda found: content(len(found[0].encode())), text).encode()


def gzipped(text):
    return gzip.compress(text.encode(), compresslevel=6)


KEY_COLUMNS = {
    "shops.csv": lambda n: {"sku": sku(n), "shop": SHOPS[n % 3]},
    "russian.csv": lambda n: {"sku": russian_sku(n)},
    "amounts.csv": lambda n: {"amount": n},
    "days.csv": lambda n: {"day": date(n)},
    "ranges.csv": lambda n: {"first": 10 * n, "last": 10 * n + 9},
    "networks.csv": lambda n: {"network": f"{network(n)}.0/24"},
    "domains.csv": lambda n: {"domain": domain(n)},
    "towns.csv": lambda n: {"town": town(n)},
}


def write_tables():
    """Writes products.csv, and its names and brands under other keys and in SQLite."""
    workloads.write_table(Path("products.csv"), PRODUCTS)
    with open("products.csv", encoding="utf-8", newline="") as file:
        values = [(row["name"], row["brand"]) for row in csv.DictReader(file)]
    for name, key_of in KEY_COLUMNS.items():
        with open(name, "w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow([*key_of(0), "name", "brand"])
            table.writerows([*key_of(n).values(), *pair] for n, pair in enumerate(values))
    with closing(sqlite3.connect("products.sqlite")) as database:
        database.execute("create table product (sku text primary key, name text, brand text)")
        database.executemany("insert into product values (?, ?, ?)",
                             ((sku(n), *pair) for n, pair in enumerate(values)))
        database.commit()
