"""What a Python user would write. usage: lxml_peer.py TABLE.csv XPATH FILE..."""
import csv
import sys

from lxml import etree

with open(sys.argv[1], encoding="utf-8", newline="") as rows:
    table = {row[0]: (row[1], row[2]) for row in csv.reader(rows)}
query = etree.XPath(sys.argv[2])
for path in sys.argv[3:]:
    document = etree.parse(path)
    for element in query(document):
        if found := table.get(element.text):
            element.set("name", found[0])
            element.set("brand", found[1])
    document.write(sys.stdout.buffer, encoding="utf-8")
