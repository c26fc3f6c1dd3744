"""Write one table as CSV, as JSON or as a workbook. The same arguments give the same rows.

usage: table_files.py FILE [ROWS]      FILE ends in .csv, .json or .xlsx; ROWS is a million
"""
import csv
import json
import random
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

from workloads import BRANDS, WORDS

ROWS = 1_000_000
LABELS = ("sku", "name", "brand", "stock")
PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats"


def products(count):
    rng = random.Random(3)
    for number in range(count):
        name = f"{rng.choice(WORDS[3:27])} {rng.choice(WORDS[3:27])} {number % 997}"
        yield f"P{number:07d}", name, rng.choice(BRANDS), rng.randrange(5000)


def write_csv(path, count):
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(LABELS)
        writer.writerows(products(count))


def write_json(path, count):
    with path.open("w", encoding="utf-8") as out:
        out.write("[")
        for number, row in enumerate(products(count)):
            out.write(",\n" if number else "\n")
            out.write(json.dumps(dict(zip(LABELS, row)), ensure_ascii=False))
        out.write("\n]\n")


def relationships(**targets):
    """Each keyword is the type of a relationship, and also its id."""
    items = "".join(f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
                    for kind, target in targets.items())
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def content_types():
    parts = {"workbook": "sheet.main", "worksheets/sheet1": "worksheet",
             "sharedStrings": "sharedStrings"}
    overrides = "".join(f'<Override PartName="/xl/{part}.xml" '
                        f'ContentType="{MEDIA}-officedocument.spreadsheetml.{kind}+xml"/>'
                        for part, kind in parts.items())
    return (f'<Types xmlns="{SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            f'ContentType="{MEDIA}-package.relationships+xml"/>{overrides}</Types>')


def sheet_row(number, values, strings):
    """Adds each new text to `strings`, which maps a text to its index."""
    cells = "".join(
        f'<c r="{letter}{number}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
        if isinstance(value, str) else f'<c r="{letter}{number}"><v>{value}</v></c>'
        for letter, value in zip("ABCD", values))
    return f'<row r="{number}" spans="1:4">{cells}</row>'


def write_workbook(path, count):
    """As Excel does, it puts every text among the shared strings, and those after the sheet."""
    strings = {}
    rows = [sheet_row(1, LABELS, strings)]
    rows += (sheet_row(number, row, strings) for number, row in enumerate(products(count), 2))
    items = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
    parts = {
        "[Content_Types].xml": content_types(),
        "_rels/.rels": relationships(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}"><sheets>'
                           '<sheet name="products" sheetId="1" r:id="worksheet"/>'
                           "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(worksheet="worksheets/sheet1.xml",
                                                    sharedStrings="sharedStrings.xml"),
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{MAIN}"><dimension ref="A1:D{count + 1}"/>'
                                    f'<sheetData>{"".join(rows)}</sheetData></worksheet>',
        "xl/sharedStrings.xml": f'<sst xmlns="{MAIN}" count="{3 * count + 4}" '
                                f'uniqueCount="{len(strings)}">{items}</sst>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, PROLOG + text)


WRITERS = {".csv": write_csv, ".json": write_json, ".xlsx": write_workbook}


def write(path, count=ROWS):
    """The file gets its name only when it is whole."""
    partial = path.with_name(f"{path.name}.partial")
    WRITERS[path.suffix](partial, count)
    partial.rename(path)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or Path(sys.argv[1]).suffix not in WRITERS:
        sys.exit(__doc__)
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
