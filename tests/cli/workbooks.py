"""Writes workbooks part by part, for the shapes that no spreadsheet program makes on request."""
import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def make_zip(entries, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def cell(value):
    """A text that starts with '<' is the cell's XML."""
    if value is None:
        return "<c/>"
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    return value if value[:1] == "<" else f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'


def relationships(*links):
    return "<Relationships>" + "".join(
        f'<Relationship Id="{name}" Type="{LINKS}/{name}" Target="{target}"/>'
        for name, target in links) + "</Relationships>"


def parts(rows, merged=(), formats=(), strings=(), from_1904=False):
    """A row is a list of cells, or XML. Style N has formats[N - 1], a code or a built-in's id."""
    data = "".join(row if isinstance(row, str) else f"<row>{''.join(map(cell, row))}</row>"
                   for row in rows)
    merges = "".join(f'<mergeCell ref="{merge}"/>' for merge in merged)
    codes = "".join(f'<numFmt numFmtId="{164 + n}" formatCode={quoteattr(code)}/>'
                    for n, code in enumerate(formats) if isinstance(code, str))
    styles = "".join(f'<xf numFmtId="{164 + n if isinstance(code, str) else code}"/>'
                     for n, code in enumerate(formats))
    return {
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">'
                           f'<workbookPr date1904="{int(from_1904)}"/>'
                           '<sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(
            ("worksheet", "s.xml"), ("styles", "f.xml"), ("sharedStrings", "t.xml")),
        "xl/s.xml": f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData>'
                    f"<mergeCells>{merges}</mergeCells></worksheet>",
        "xl/f.xml": f'<styleSheet xmlns="{MAIN}"><numFmts>{codes}</numFmts>'
                    f'<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
                    f'<cellXfs><xf/>{styles}</cellXfs>'
                    '<dxfs><dxf><numFmt numFmtId="164" formatCode="h"/></dxf></dxfs></styleSheet>',
        "xl/t.xml": f'<sst xmlns="{MAIN}">{"".join(f"<si>{text}</si>" for text in strings)}</sst>'}


def workbook(*arguments, **named):
    return make_zip(parts(*arguments, **named))


def small_workbooks():
    """For the tests that fail each call, and as a fuzzer's first inputs."""
    book = make_zip(parts(
        [["Trees, 2024"], [], ["id", "name", "planted"], ["# sold out"],
         [7, '<c t="s"><v>0</v></c>', '<c s="1"><v>45351</v></c>'],
         [8, None, '<c t="e"><v>#N/A</v></c>'], ["Source: the garden"]],
        ["A1:C1", "B5:B6"], ["d.m.yy"], ["<t>O_x0061_k</t>"]), zipfile.ZIP_STORED)
    return {"book.zip": make_zip({"README": "", "t.xlsx": book}), "t.xlsx": book}
