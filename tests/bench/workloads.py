"""Write the benchmark workloads into a folder. The same seed gives the same bytes.

usage: workloads.py DIR [SCALE]      SCALE 1 is about 100 MB a workload

records.xml   one document of short records, dense in markup, three keys a record
crawl.xml     one document of crawled pages, mostly text in several scripts
small/        20,000 x SCALE documents of about 1 kB, one a file
pages/        3,000 x SCALE HTML pages of about 33 kB, with 150 links each
products.csv  100,000 rows: the table that the four above are looked up in
big.csv       2,000,000 x SCALE rows, for load time and memory
NAME.conf.xml a configuration for each
"""
import random
import sys
from pathlib import Path

PRODUCTS = 100_000
WORDS = (
    "the of and market river signal paper window engine garden north copper "
    "station library harbour winter report council museum bridge season "
    "Größe café naïve señal Привет данные 東京 データ R&amp;D &lt;b&gt; &#8364;"
).split()
WEIGHTS = [12] * 21 + [1] * 11
BRANDS = ["Acme", "Nordlys", "Müller & Söhne", 'Big "Q"', "Kita, Inc.", "Orbit"]
PROLOG = '<?xml version="1.0" encoding="UTF-8"?>\n'
CONFIG = """<component name="products" subType="readOnlyAttribute" factoryName="aspire-hash-table">
  <initializeFromTabularFile>true</initializeFromTabularFile>
  <fileName>{table}</fileName>
  <separator>comma</separator>
  <hasColumnLabels>true</hasColumnLabels>
  <keyColumn>sku</keyColumn>
  <valueMap><column label="name"/><column label="brand"/></valueMap>
{targets}</component>
"""
rng = random.Random(1)


def text(words: int) -> str:
    return " ".join(rng.choices(WORDS, WEIGHTS, k=words))


def sku() -> str:
    """A key; one in eleven is not in the table."""
    return f"P{rng.randrange(PRODUCTS * 11 // 10):07d}"


def record(number: int, body: str) -> str:
    return (
        f'<doc id="{number}" lang="en">\n'
        f"  <url>https://shop.example/item?id={number}&amp;ref=feed</url>\n"
        f'  <sku source="feeder"><![CDATA[{sku()}]]></sku>\n'
        f'  <price currency="EUR">{rng.randrange(100000) / 100}</price>\n'
        f"  <related><sku>{sku()}</sku><sku>{sku()}</sku></related>\n"
        f"  <content>{body}</content>\n"
        "</doc>\n"
    )


def web_page(bodies: list[str]) -> str:
    icon = '<svg viewBox="0 0 16 16" class="icon"><path d="M2 2h12v12H2z"/></svg>'
    menu = "".join(f'<li class="item"><a href="{sku()}">{text(2)}</a>\n' for _ in range(70))
    cards = "".join(
        f'<div class="card col-4"><h2>{text(3)}</h2><img src="/img/{number}.png" alt=""><br>\n'
        f'<p>{rng.choice(bodies)} <b>{text(1)}</b> <a class=more href="{sku()}">more{icon}</a>\n'
        "</div>\n" for number in range(80))
    script = "for (var i = 0; i < n; i++) { track('<a href=' + i + '>'); }\n" * 20
    return (f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{text(5)}</title>'
            f'<link rel="stylesheet" href="/site.css"><script>{script}</script></head>\n<body>'
            f"<!-- menu --><nav><ul>{menu}</ul></nav><main>{cards}</main></body></html>\n")


def write_table(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.write("sku,name,brand,stock\n")
        for number in range(rows):
            brand = rng.choice(BRANDS).replace('"', '""')
            name = f"{rng.choice(WORDS[3:27])} {rng.choice(WORDS[3:27])} {number % 997}"
            out.write(f'P{number:07d},{name},"{brand}",{rng.randrange(5000)}\n')


def write_feed(path: Path, records: int, words: int) -> None:
    bodies = [text(words) for _ in range(500)]
    with path.open("w", encoding="utf-8") as out:
        out.write(PROLOG + "<feed>\n")
        for number in range(records):
            out.write(record(number, rng.choice(bodies)))
        out.write("</feed>\n")


def write_config(path: Path, table: str, root: str) -> None:
    targets = "".join(
        f"  <targetElement>{root}/{step}</targetElement>\n" for step in ("sku", "related/sku")
    )
    path.write_text(CONFIG.format(table=table, targets=targets))


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder, scale = Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1.0
    (folder / "small").mkdir(parents=True, exist_ok=True)
    write_table(folder / "products.csv", PRODUCTS)
    write_table(folder / "big.csv", int(2_000_000 * scale))
    write_feed(folder / "records.xml", int(300_000 * scale), 12)
    write_feed(folder / "crawl.xml", int(12_000 * scale), 1200)
    for number in range(int(20_000 * scale)):
        page = PROLOG + record(number, text(110))
        (folder / "small" / f"{number:06d}.xml").write_text(page, encoding="utf-8")
    (folder / "pages").mkdir(exist_ok=True)
    bodies = [text(18) for _ in range(500)]
    for number in range(int(3_000 * scale)):
        (folder / "pages" / f"{number:06d}.html").write_text(web_page(bodies), encoding="utf-8")
    (folder / "pages.conf.xml").write_text(CONFIG.format(
        table="products.csv", targets="  <targetElement>//a/@href</targetElement>\n"))
    write_config(folder / "records.conf.xml", "products.csv", "/feed/doc")
    write_config(folder / "crawl.conf.xml", "products.csv", "/feed/doc")
    write_config(folder / "small.conf.xml", "products.csv", "/doc")
    write_config(folder / "big.conf.xml", "big.csv", "/doc")


if __name__ == "__main__":
    main()
