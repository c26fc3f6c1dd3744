"""Tests tables in workbooks and zips. openpyxl and LibreOffice write some of the files.

usage: python3 test_workbooks.py PROGRAM
"""
import random
import re
import xml.etree.ElementTree as ElementTree
import zipfile
from decimal import ROUND_HALF_UP, Context, Decimal

from crawls import expect, run_tests
from workbooks import LINKS, MAIN, make_zip, parts, relationships, workbook

HEADER = ["id", "name"]
OAK = [HEADER, [7, "Oak"]]
NOT_AVAILABLE = '<c t="e"><f>NA()</f><v>#N/A</v></c>'
SOFFICE = 'soffice() { command soffice "-env:UserInstallation=file://$PWD/profile" "$@" >&2; }; '

# Debian's own Python has openpyxl.
GARDEN = b'''
import datetime, openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904
for name in "1900", "1904":
    book = openpyxl.Workbook()
    if name == "1904":
        book.epoch = CALENDAR_MAC_1904
    book.active.append(["id", "secret"])
    book.active.append([7, "kept"])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Trees & shrubs")
    book.active = 1
    for row in (["Planting list"], [], [None, "id", "kind", "planted", "seen", "code", "girth"],
                [None, 7, "Oak", datetime.date(2024, 2, 29), datetime.datetime(2024, 3, 1, 13, 5),
                 4001234567893, 0.1 + 0.2],
                [None, 8, None, datetime.time(6, 30), datetime.timedelta(hours=36.5), True, 1e-7],
                [None, "Total", None, None, None, None, "=SUM(G4:G5)"]):
        sheet.append(row)
    sheet["B4"].number_format = sheet["B5"].number_format = "000"
    sheet.merge_cells("A1:G1")
    sheet.merge_cells("C4:C5")
    sums = book.create_sheet("Sums")
    for row in ["id", "name", "sum"], [7, "Oak", "=A2*6"]:
        sums.append(row)
    book.save(name + ".xlsx")
'''


def lookup(folder, table, keys, flags="", says=""):
    """The attributes that each key gets from the table, which is a file's name or its content."""
    if isinstance(table, bytes):
        folder.write("t.xlsx", table)
        table = "t.xlsx"
    document = "<d>" + "".join(f"<k>{key}</k>" for key in keys) + "</d>"
    result = folder.run(f"xmlenrich -t {table} -e //k {flags}", 0, says, document.encode())
    if not says:
        expect(re.findall(rb".*\]:.*warning.*", result.err), [])
    return re.findall(r"<k ?([^>]*)>", result.out.decode())


def refused(folder, table, says, flags=""):
    folder.write("t.xlsx", table)
    folder.run(f"xmlenrich -t t.xlsx -e //k {flags}", 2, says, b"<k>7</k>")


def texts(folder, cells, **named):
    """What the table has for each cell."""
    found = lookup(folder, workbook([HEADER, *enumerate(cells)], **named), range(len(cells)))
    return [ElementTree.fromstring(f"<k {attribute}/>").get("name") for attribute in found]


def check_formats(folder, cases, **named):
    cells = [f'<c s="{n + 1}"><v>{case[0]}</v></c>' for n, case in enumerate(cases)]
    for case, text in zip(cases, texts(folder, cells, formats=[c[1] for c in cases], **named)):
        expect((*case[:2], text), case)


def test_files_of_openpyxl_and_libreoffice(folder):
    folder.run("/usr/bin/python3", stdin=GARDEN)
    advice = folder.run("xmlenrich get -t 1900.xlsx --set sheet=Sums 7", 2,
                        "1900.xlsx[Sums]:2: cell C2 has a formula").err.decode()
    folder.run(SOFFICE + advice.split("run: ")[1].replace("FILE", "1900.xlsx 1904.xlsx"))
    for name in "1900.xlsx", "1904.xlsx", "computed/1900.xlsx", "computed/1904.xlsx":
        expect(lookup(folder, name, ["007", "008", "Total"], says="shrubs]:6: warning: skipped"), [
            'kind="Oak" planted="2024-02-29" seen="2024-03-01T13:05:00" code="4001234567893" '
            'girth="0.3"',
            'kind="Oak" planted="06:30:00" seen="36:30:00" code="TRUE" girth="0.0000001"', ""])
        expect(lookup(folder, name, [7], "--set sheet=Sheet"), ['secret="kept"'])
        expect(lookup(folder, name, [7], "--set sheet=sums -v name"), ['name="Oak"'])
    expect(lookup(folder, "computed/1900.xlsx", [7], "--set sheet=Sums -v sum"), ['sum="42"'])
    refused(folder, folder.read("1900.xlsx"),
            "no sheet 'Elm'; its sheets are 'Sheet' (hidden), 'Trees & shrubs', 'Sums'",
            "--set sheet=Elm")


def test_the_command_in_a_refusal_converts_the_file(folder):
    for suffix in "xls", "ods":
        folder.run(SOFFICE + f"rm -f t.xlsx; soffice --headless --convert-to {suffix} t.csv")
        said = folder.run(f"xmlenrich get -t t.{suffix} --set sheet=t 7", 2, f".{suffix} workbook")
        folder.run(SOFFICE + said.err.decode().split("convert it with: ")[1])
        expect(lookup(folder, "t.xlsx", [7]), ['name="Oak"'])


def test_other_formats_are_named(folder):
    office = b"\xD0\xCF\x11\xE0" + bytes(2000)
    refused(folder, office + "EncryptedPackage".encode("utf-16le"), "an encrypted workbook")
    refused(folder, b"PAR1\x15\x04\x15", "Parquet file; convert it with: duckdb -c")
    refused(folder, make_zip({"_rels/.rels": "", "xl/workbook.bin": ""}), ".xlsb")
    refused(folder, make_zip({"_rels/.rels": "", "word/document.xml": ""}), ".docx")
    folder.write("a;b.xls", office)
    folder.run("xmlenrich get -t 'a;b.xls' 7", 2, "--convert-to xlsx FILE")


def test_numbers(folder):
    check_formats(folder, [
        (7, "000", "007"), (12345, "000", "12345"), (0, "000", "000"), (-7, "000", "-007"),
        (7.5, "000", "007.5"), (7.5, "00.00", "07.5"), (21340001, "00000-0000", "02134-0001"),
        (123, r"000\-00", "001-23"), (1234567, r"000\-00", "12345-67"),
        (7, '"SKU;"000', "SKU;007"), (7, "[Red]000_);(000)", "007"), (7, "#00", "07"),
        (2134, "[<=99999]00000;00000-0000", "02134"),
        (21340001, "[<=99999]00000;00000-0000", "02134-0001"),
        ("4.001234567893E+12", 11, "4001234567893"), ("1E+21", 0, "1" + "0" * 21),
        ("1234567890123456", 0, "1234567890123456"), ("7.0", 0, "7"), ("-0", 0, "0"),
        ("1.2345678901234501E+17", 0, "123456789012345000"), ("9.9999999999999978E-2", 0, "0.1"),
        (1234.5, "#,##0.00 [$€-407]", "1234.5"), (0.25, "0%", "0.25"), (12, "0.00E+00", "12"),
        (3, '0 "days"', "3"), (3, "0.0 m", "3"), (3, "General", "3"), (3, "@", "3"),
        (1234, "0####", "01234"), (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (7, '"0"0', "07"), (123, r"\0#", "0123"), (7, '"00"General', "007"), (7, '"No. "0', "7"),
        (0.05, "00.0%", "0.05"), (3, "# ??/100", "3"), (3, "0 #/#", "3"), (5, "00.0E+00", "5"),
        (3, "G/標準", "3"), (0.5, "# ?/?", "0.5"), (4001234567893, 14, "4001234567893")])


def test_noise_of_formulas(folder):
    cases = [("9.9999999999994316E-2", "0.1"), ("0.0999999999999943", "0.1"),
             ("-0.100000000093132", "-0.1"), ("1234.56999999983", "1234.57"),
             ("20.0000000000146", "20"), ("9.99999999999989", "10")]
    cases += [(text, text) for text in (
        "1.000000001", "0.333333333333333", "4000000000001.5", "1.00000003333333")]
    expect(texts(folder, [f"<c><f>A1</f><v>{stored}</v></c>" for stored, _ in cases]),
           [text for _, text in cases])
    expect(texts(folder, ["<c><v>1.00000000000001</v></c>",
                          '<c s="1"><f>A1</f><v>10000.00000001</v></c>'], formats=["0.00000000"]),
           ["1.00000000000001", "10000.00000001"])


def test_numbers_against_decimal_arithmetic(folder):
    draw = random.Random(1)
    stored = [f"{draw.uniform(-9, 9) * 10.0 ** draw.randint(-20, 20):.16E}" for _ in range(500)]
    shown = Context(15, ROUND_HALF_UP)
    expect(texts(folder, [f"<c><v>{text}</v></c>" for text in stored]),
           [format(shown.normalize(Decimal(text)), "f") for text in stored])


def test_dates(folder):
    check_formats(folder, [
        (45351, 14, "2024-02-29"), (45351.75, "d mmm yy", "2024-02-29"),
        (45351, "mmm", "2024-02-29"),
        (45351, 22, "2024-02-29T00:00:00"), (45351.999999999, 22, "2024-03-01T00:00:00"),
        (1, 14, "1900-01-01"), (59, 14, "1900-02-28"), (61, 14, "1900-03-01"),
        (-1, 14, "1899-12-29"),
        (2958465, 14, "9999-12-31"), (0.5, 22, "12:00:00"), (0.75, "h:mm AM/PM", "18:00:00"),
        (0.500001, "hh:mm:ss.000", "12:00:00.086"), (0.500001, "mm:ss", "12:00:00"),
        (1.5, 46, "36:00:00"), (-1.5, "[mm]:ss", "-36:00:00"), (45351, 31, "2024-02-29"),
        (45351, '[$-411]ggge"年"m"月"d"日"', "2024-02-29"), (45351, 55, "2024-02-29"),
        (0.5, 55, "12:00:00"), (45351, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy;@", "2024-02-29"),
        (45351.99999996528, 14, "2024-02-29"), (45351.999999999, 14, "2024-03-01"),
        (2958465.99999997, 14, "9999-12-31"), (2958465.99999997, 22, "9999-12-31T23:59:59"),
        (45351.5, "dd.mm.yyyy hh:mm", "2024-02-29T12:00:00")])
    check_formats(folder, [(0, 14, "1904-01-01"), (59, 14, "1904-02-29")], from_1904=True)
    cases = [(0, "2024-02-29", "2024-02-29"), (1, "2024-02-29T00:00:00Z", "2024-02-29"),
             (0, "1850-02-28T12:29:59.9999999", "1850-02-28T12:30:00"),
             (0, "06:30:00.000", "06:30:00")]
    expect(texts(folder, [f'<c t="d" s="{style}"><v>{text}</v></c>' for style, text, _ in cases],
                 formats=[14]), [case[2] for case in cases])
    expect(lookup(folder, workbook([HEADER, [7, '<c s="1"><v>60</v></c>']], formats=[14]), [7],
                  says="cell B2 holds 1900-02-29"), [""])


def test_strings(folder):
    rich = '<r><rPr><b/></rPr><t>東</t></r>\n<r><t> 京</t></r><rPh sb="0"><t>トウ</t></rPh>'
    expect(texts(folder, [
        '<c t="s"><v>1</v></c>', f'<c t="inlineStr"><is>{rich}</is></c>', '<c t="s"><v>2</v></c>',
        "a_x000D_\nb", "_x005F_x000D_ _x00_ _xD83C__xDF33_ _xD83C_", '<c t="b"><v>0</v></c>',
        '<c t="str"><f>A1</f><v>R&amp;<![CDATA[<D>]]></v></c>'], strings=["", rich, "<t>007</t>"]),
        ["東 京", "東 京", "007", "a\r\nb", "_x000D_ _x00_ 🌳 _xD83C_", "FALSE", "R&<D>"])
    refused(folder, workbook([HEADER, [7, "a_x0001_"]]), "[S]:2: the column 'name' holds")


def test_cells_that_have_no_value(folder):
    book = workbook([[*HEADER, "size"], [7, "Oak", NOT_AVAILABLE], [NOT_AVAILABLE, "Ash", 1],
                     [8, '<c t="str"><f>""</f><v/></c>', 2]])
    for says in "cell C2 holds #N/A, which is no value, so it is read as empty", "cell A3 holds":
        expect(lookup(folder, book, [7, "#N/A", 8], says=says), ['name="Oak"', "", 'size="2"'])
    folder.write("t.xlsx", workbook([["from", "to", "name"], [1, NOT_AVAILABLE, "Oak"]]))
    folder.write("c.xml", b"<component><file><fileName>t.xlsx</fileName></file><hasColumnLabels>"
                 b"true</hasColumnLabels><rangeKey start='from' end='to'/><targetElement>//k"
                 b"</targetElement></component>")
    expect(folder.run("xmlenrich -c c.xml", 0, "its row is left out", b"<k>5</k>").out, b"<k>5</k>")
    book = workbook([["id", "size"], ["a", 5], ["Total", "<c><f>SUM(B2)</f><v/></c>"]])
    expect(lookup(folder, book, ["a", "Total"], says="skipped 'Total'"), ['size="5"', ""])
    refused(folder, workbook([["id", "<c><f>1</f></c>"], [7, 1]]), "cell B1 has a formula")


def test_zeros_that_stand_for_uncomputed_formulas(folder):
    def book(other, asks=1):
        entries = parts([[*HEADER, "sum"], [7, "Oak", "<c><f>1+1</f><v>0</v></c>"],
                         [8, "Elm", f"<c><f>1+1</f><v>{other}</v></c>"]])
        entries["xl/workbook.xml"] = entries["xl/workbook.xml"].replace(
            "</sheets>", f'</sheets><calcPr fullCalcOnLoad="{asks}"/>')
        return make_zip(entries)

    refused(folder, book(0), "cell C2 has a formula whose value was never computed")
    refused(folder, book(0), "Recalculate Hard")
    expect(lookup(folder, book(0), [7], "-v name"), ['name="Oak"'])
    for computed in book(2), book(0, asks=0):
        expect(lookup(folder, computed, [7], "-v sum"), ['sum="0"'])


def test_merged_cells(folder):
    book = workbook([["id", "Size", None], [None, "low", "high"], [7, 1, 2], [None, 3, "x"], [],
                     [8, 5], ["Source: the garden"]],
                    ["A7:C7", "A1:A2", "B1:C1", "A3:A5", "B4:C4", "B6:XFD6"])
    expect(lookup(folder, book, [7, 8], "--set onMultiple=all", "[S]:7: warning: skipped 'Source"),
           ['low="1;3" high="2;3"', 'low="5" high="5"'])
    expect(lookup(folder, book, [8], "--set skipRows=1 -k id -v low", "skipped"), ['low="5"'])
    book = workbook([["id", "name", None, "size"], [7, "Oak", None, 1], [8, None, None, 2]],
                    ["B1:C1", "B2:C1048576"])
    expect(lookup(folder, book, [8]), ['name="Oak" size="2"'])


def test_labels_that_repeat_in_groups(folder):
    rows = [[7, 1, 2, 3, 4], [8, 5, 6, 7, 8]]
    groups, labels = ["Old", None, "New", None], ["net", "tax", "net", "gross"]
    for book in (workbook([["id", *groups], [None, *labels], *rows], ["A1:A2", "B1:C1", "D1:E1"]),
                 workbook([[None, *groups], ["id", *labels], *rows], ["B1:C1", "D1:E1"])):
        folder.write("t.xlsx", book)
        expect(folder.run("xmlenrich get -q -t t.xlsx 7").out,
               b'{"Old.net": "1", "tax": "2", "New.net": "3", "gross": "4"}\n')


def test_rows_that_are_not_rows(folder):
    book = workbook([['Trees, "all"\nof them'], [], HEADER, ["# sold, all of it"], ["#7", "Oak"],
                     ["// 8", "Elm"], ["Grand total", None]])
    keys = ["#7", "// 8", "Grand total"]
    expect(lookup(folder, book, keys, says="the table starts on line 3"),
           ['name="Oak"', 'name="Elm"', ""])
    expect(lookup(folder, book, keys, "--set skipRows=2 --set comment=//", "[S]:7"),
           ['name="Oak"', "", ""])
    expect(lookup(folder, book, ["id"], "--set skipRows=2 --set comment=none --no-header"),
           ['column2="name"'])
    refused(folder, book, "skipRows leaves no row", "--set skipRows=7")
    refused(folder, workbook([[" "]]), "[S]: the table is empty")


def test_places_of_cells(folder):
    book = workbook(['<row r="900"><c r="AA900"><v>7</v></c><c r="AC900"><v>1</v></c></row>',
                     '<row><c r="AA905"><v>8</v></c><c><v>2</v></c></row>'])
    expect(lookup(folder, book, [7, 8], "--no-header"), ['column3="1"', 'column2="2"'])


def test_unusual_packages(folder):
    usual = parts([HEADER, [7, '<c t="s"><v>0</v></c>']], strings=["<t>Oak</t>"])
    strict = {name: text.replace(MAIN, "http://purl.oclc.org/ooxml/spreadsheetml/main")
              .replace(LINKS, "http://purl.oclc.org/ooxml/officeDocument/relationships")
              for name, text in usual.items()}
    prefixed = {name: re.sub("<(/?)", r"<\1x:", text).replace("xmlns=", "xmlns:x=")
                if MAIN in text else text for name, text in usual.items()}
    absolute = {**usual, "xl/_rels/workbook.xml.rels": relationships(
        ("worksheet", "/XL/s.xml"), ("sharedStrings", "../xl/./t.xml"))}
    wide = {name: text.encode("utf-16") for name, text in usual.items()}
    for entries in strict, prefixed, absolute, wide, dict(reversed(usual.items())):
        expect(lookup(folder, make_zip(entries), [7]), ['name="Oak"'])
    for table in "<(cat t.xlsx)", "<(gzip <t.xlsx)", "<(head -c2 t.xlsx; tail -c+3 t.xlsx)":
        expect(lookup(folder, table, [7]), ['name="Oak"'])


def test_sheets_in_a_configuration(folder):
    folder.run("/usr/bin/python3", stdin=GARDEN)

    def configure(*sources):
        folder.write("c.xml", ("<components>" + "".join(
            f"<component>{source}<hasColumnLabels>true</hasColumnLabels><targetElement>//k"
            "</targetElement></component>" for source in sources) + "</components>").encode())

    name = "<fileName>1900.xlsx</fileName>"
    only_name = "<valueMap><column label='name'/></valueMap>"
    configure(f"{name}<sheet>Sheet</sheet>", f"{name}<sheet>Sums</sheet>{only_name}")
    expect(folder.filter("xmlenrich -c c.xml", b"<k>7</k>"), b'<k name="Oak" secret="kept">7</k>')
    folder.write("t.xlsx", workbook([*OAK, [7, "Ash"]]))
    configure("<fileName>t.xlsx</fileName><tableFile>t.table</tableFile>")
    folder.run("xmlenrich compile -c c.xml", 0, "t.xlsx[S]:3: warning")
    configure("<file><fileName>t.csv</fileName></file>"
              f"<file><fileName>t.xlsx</fileName><sheet>S</sheet></file>{only_name}")
    expect(folder.filter("xmlenrich -c c.xml", b"<k>7</k>"), b'<k name="Ash">7</k>')


def test_settings_of_the_other_format(folder):
    for setting in "separator=tab", "quote=none", "escape=none", "encoding=latin1":
        refused(folder, workbook(OAK), "is for CSV, but t.xlsx is a workbook", f"--set {setting}")
    for table in b"id,name\n", make_zip({"t.csv": "id,name\n"}):
        refused(folder, table, "is not an .xlsx workbook", "--set sheet=S")


def test_damaged_workbooks(folder):
    for row, says in [([7, '<c t="s"><v>0</v></c>'], "[S]:2: the workbook is damaged: cell B2"),
                      ([7, "<c><v>1,5</v></c>"], "should be a number"),
                      ([7, '<c s="9"><v>1</v></c>'], "a style that the workbook lacks"),
                      ([7, '<c r="XFE2"/>'], "no place for the cell 'XFE2'"),
                      ('<row r="1"/>', "no place for the row '1'"), ("<row>", "xl/s.xml, line 1")]:
        refused(folder, workbook([HEADER, row]), says)
    entries = parts(OAK)
    refused(folder, make_zip({**entries, "xl/s.xml": "<!DOCTYPE a [<!ENTITY e 'e'>]><a>&e;</a>"}),
            "cannot have a DOCTYPE")
    refused(folder, make_zip({**entries, "xl/s.xml": ""}), "damaged")
    refused(folder, make_zip({**entries, "xl/s.xml": entries["xl/s.xml"][:-30]}), "damaged")
    refused(folder, make_zip(entries, zipfile.ZIP_STORED).replace(b"Oak", b"Elm"), "CRC")
    refused(folder, make_zip(entries)[:-40], "cut short")


def test_limits(folder):
    long = ["<t>" + "x" * 100000 + "</t>"]
    shared = '<c t="s"><v>0</v></c>'
    rows = [[n] for n in range(3000)]
    attributes = " ".join(f'a{n}=""' for n in range(30000))
    for book, says, flags in [
            (workbook([HEADER, [7, "x" * 99]]), "[S]:2: a cell is past the cell",
             "--limit cell=50"),
            (workbook(["<a>" * 2000]), "depth limit", ""),
            (workbook([f"<row {attributes}/>"]), "attributes limit", ""),
            (workbook([" " * 20000000]), "what the zip unpacks to is past the expansion", ""),
            (workbook([[7, shared]] * 200, strings=long), "the text of the sheet is past", ""),
            (workbook([HEADER, [7, shared], *rows], ["B2:B9999"], strings=long),
             "merged cells", ""),
            (workbook([['<c r="XFD1"><v>1</v></c>'], *rows]), "reach to column XFD", "")]:
        refused(folder, book, says, flags)


def test_more_strings_and_rows_than_stay_in_memory(folder):
    draw = random.Random(1)
    names = [draw.randbytes(draw.randint(1, 400)).hex() for _ in range(12000)]
    order = draw.sample(range(len(names)), len(names))
    book = workbook([HEADER, *([n, f'<c t="s"><v>{n}</v></c>'] for n in order)],
                    strings=[f"<t>{name}</t>" for name in names])
    expect(lookup(folder, book, range(len(names))), [f'name="{name}"' for name in names])
    folder.run("TMPDIR=none xmlenrich get -t t.xlsx 7", 2, "TMPDIR names its folder")


def test_a_table_in_a_zip(folder):
    table = folder.read("t.csv")
    beside = dict.fromkeys(["d/", "__MACOSX/d/t.csv", "d/.DS_Store", "readme.txt", "LICENSE",
                            "d/Icon\r", "t.xsd"], "")
    for content in table, workbook(OAK):
        expect(lookup(folder, make_zip({**beside, "d/é": content}), [7]), ['name="Oak"'])
    code_list = make_zip({**beside, "l.xml": '<l><c id="7" name="Oak"/></l>'})
    expect(lookup(folder, code_list, [7], "--rows //c -k id:number"), ['name="Oak"'])
    refused(folder, code_list, "t.xlsx[l.xml]: the table has no rows", "--rows //d")
    refused(folder, make_zip({"l.xml": "<l>\n</c>"}), "t.xlsx[l.xml]:2", "--rows //c")
    refused(folder, workbook(OAK), "a workbook and not XML", "--rows //c")
    refused(folder, make_zip({"é.csv": 'id,name\n7,"Oak'}), "t.xlsx[é.csv]:2")
    refused(folder, make_zip({"a.csv": table, "license.csv": table}), ": a.csv, license.csv;")
    refused(folder, make_zip(beside), "the zip holds no table")
    refused(folder, make_zip({"a.zip": make_zip({"t.csv": table})}), "a zip inside a zip")
    stored = make_zip({"t.csv": table}, zipfile.ZIP_STORED)
    refused(folder, stored.replace(b"Oak", b"Elm"), "CRC")
    locked = bytearray(stored)
    locked[6] = locked[stored.index(b"PK\1\2") + 8] = 1
    refused(folder, bytes(locked), "t.csv is encrypted")


def test_a_locale_does_not_apply_to_a_cell_that_is_a_number(folder):
    get = "xmlenrich get -t t.xlsx -k id:number --set keyColumn.locale=de"
    for cell, key in (1.125, "1,125"), ("1.125", "1125"):
        folder.write("t.xlsx", workbook([HEADER, [cell, "Oak"]]))
        expect(folder.run(f"{get} --set keyColumn.documentLocale=de {key}").out,
               b'{"name": "Oak"}\n')


if __name__ == "__main__":
    run_tests(globals())
