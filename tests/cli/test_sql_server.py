"""FreeTDS's ODBC driver against a mock of SQL Server that speaks a little TDS 7.4 on loopback.

usage: python3 test_sql_server.py PROGRAM
"""
import os
import re
import socketserver
import struct
import subprocess
import sys
import threading
import unittest
from tempfile import NamedTemporaryFile

BATCH, RPC, ATTENTION, LOGIN, PRELOGIN = 1, 3, 6, 16, 18
PREPARE, EXECUTE, PREPARE_AND_EXECUTE = 11, 12, 13
COLLATION = bytes.fromhex("0904d00034")  # Latin1_General, in code page 1252
TREES = {"żó🌲": "dąb🌳", "é": "Érable", "7": "Oak"}


def wide(text: str, length_format: str) -> bytes:
    units = text.encode("utf-16-le")
    return struct.pack(length_format, len(units) // 2) + units


def token(kind: int, body: bytes) -> bytes:
    return struct.pack("<BH", kind, len(body)) + body


def done(status: int = 0, kind: int = 0xFD) -> bytes:
    return struct.pack("<BHHQ", kind, status, 0, 0)


def error(number: int, text: str) -> bytes:
    return token(0xAA, struct.pack("<IBB", number, 1, 16) + wide(text, "<H") + bytes(6))


def result(labels: list, rows: list) -> bytes:
    """Every column is an nvarchar."""
    out = struct.pack("<BH", 0x81, len(labels))
    for label in labels:
        out += struct.pack("<IHBH", 0, 1, 0xE7, 200) + COLLATION + wide(label, "<B")
    for row in rows:
        cells = [cell.encode("utf-16-le") for cell in row]
        out += b"\xd1" + b"".join(struct.pack("<H", len(cell)) + cell for cell in cells)
    return out


def parameters(data: bytes) -> list:
    values, at = [], 0

    def take(size: int) -> bytes:
        nonlocal at
        at += size
        return data[at - size:at]

    def number(size: int) -> int:
        return int.from_bytes(take(size), "little", signed=True)

    while at < len(data):
        take(2 * number(1) + 1)
        kind = take(1)[0]
        if kind == 0x26:
            take(1)
            values.append(number(number(1)))
            continue
        width = 4 if kind == 0x63 else 2
        take(width + len(COLLATION))
        size = number(width)
        values.append(None if size < 0 else
                      take(size).decode("cp1252" if kind == 0xA7 else "utf-16-le"))
    return values


class Mock(socketserver.StreamRequestHandler):
    def receive(self):
        data = b""
        while len(header := self.rfile.read(8)) == 8:
            data += self.rfile.read(struct.unpack(">H", header[2:4])[0] - 8)
            if header[1] & 1:
                return header[0], data
        return None, data

    def handle(self):
        self.prepared = ""
        self.server.logins += 1
        while (message := self.receive())[0]:
            reply = self.answer(*message)
            if "WAITFOR" not in self.prepared or not self.server.keys:
                self.wfile.write(struct.pack(">BBHI", 4, 1, len(reply) + 8, 256) + reply)

    def answer(self, kind: int, data: bytes) -> bytes:
        if kind == PRELOGIN:
            return bytes.fromhex("00000b0006" "0100110001" "ff" "0f0000000000" "02")
        if kind == LOGIN:
            return (token(0xE3, b"\x07\x05" + COLLATION + b"\0")
                    + token(0xAD, b"\x01\x74\0\0\x04" + wide("Microsoft SQL Server", "<B")
                            + b"\x0f\0\0\0") + done())
        if kind == ATTENTION:
            return done(0x20)
        data = data[int.from_bytes(data[:4], "little"):]
        if kind == RPC:
            return self.call(data[2], parameters(data[6:]))
        found = re.match(r"SELECT N'(.*)' AS id, N'(.*)' AS \[(.*)\]", data.decode("utf-16-le"))
        if kind == BATCH and found:
            return result(["id", found[3]], [[found[1], found[2]]]) + done()
        return done()

    def call(self, procedure: int, values: list) -> bytes:
        out = b""
        if procedure in (PREPARE, PREPARE_AND_EXECUTE):
            self.prepared = values[2]
        if procedure == PREPARE:
            out = result(["name"], []) + done(1, 0xFF)
        if procedure in (EXECUTE, PREPARE_AND_EXECUTE):
            out = self.look_up(values[-1])
        if procedure in (PREPARE, PREPARE_AND_EXECUTE):
            out += b"\x79" + bytes(4) + b"\xac\0\0\0\x01" + bytes(6) + b"\x26\x04\x04\x01\0\0\0"
        return out + done(0, 0xFE)

    def look_up(self, key) -> bytes:
        self.server.keys.append(key)
        converted = "junk" if "CAST" in self.prepared else key
        if "number" in self.prepared and key and not converted.isdigit():
            return error(245, f"Conversion failed when converting the varchar value '{converted}' "
                              "to data type int.") + done(3, 0xFF)
        return result(["name"], [[TREES[key]]] if key in TREES else []) + done(1, 0xFF)


class SqlServer(unittest.TestCase):
    def setUp(self):
        self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Mock)
        self.server.logins, self.server.keys = 0, []
        threading.Thread(target=self.server.serve_forever, args=(0.02,)).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)

    def enrich(self, query: str, document: str, settings: str = "", attributes: str = ""):
        with NamedTemporaryFile("w", encoding="utf-8", suffix=".xml") as config:
            config.write(
                f"<component><connectionString>Driver=FreeTDS;Server=127.0.0.1;UID=u;PWD=pine;"
                f"Port={self.server.server_address[1]};TDS_Version=7.4;{attributes}"
                f"</connectionString><sqlQuery>{query}</sqlQuery>{settings}"
                "<targetElement>//k</targetElement></component>")
            config.flush()
            ran = subprocess.run([PROGRAM, "-c", config.name], input=document, encoding="utf-8",
                                 capture_output=True, env={**os.environ, "LC_ALL": "C"},
                                 timeout=120)
        return ran.stdout if ran.returncode == 0 else ran.stderr

    def test_sql_and_labels_arrive_whole(self):
        for attributes in "", "ClientCharset=ISO-8859-1":
            self.assertEqual(
                self.enrich("SELECT N'żó🌲' AS id, N'dąb' AS [gałąź]", "<k>żó🌲</k>", "", attributes),
                '<k gałąź="dąb">żó🌲</k>')

    def test_keys_arrive_whole_and_nothing_else_is_asked(self):
        self.assertEqual(
            self.enrich("SELECT name FROM t WHERE id = ?", "<d><k>7</k><k>żó🌲</k><k>é</k></d>"),
            '<d><k name="Oak">7</k><k name="dąb🌳">żó🌲</k><k name="Érable">é</k></d>')
        self.assertEqual(self.server.keys, ["7", "żó🌲", "é"])

    def test_a_key_that_is_no_number_is_a_miss(self):
        self.assertEqual(
            self.enrich("SELECT name FROM t WHERE number = ?", "<d><k>x</k><k>y</k><k>7</k></d>"),
            '<d><k>x</k><k>y</k><k name="Oak">7</k></d>')
        self.assertEqual(self.server.logins, 2)

    def test_a_value_of_the_table_that_is_no_number_is_an_error(self):
        self.assertIn("Conversion failed",
                      self.enrich("SELECT CAST(number AS int) FROM t WHERE id = ?", "<k>junk</k>"))

    def test_a_server_that_stops_answering_times_out(self):
        self.assertIn("queryTimeout of 1 s",
                      self.enrich("WAITFOR DELAY ?", "<k>7</k>", "<queryTimeout>1</queryTimeout>"))
        self.assertEqual(self.server.keys, ["7"])


if __name__ == "__main__":
    PROGRAM = sys.argv.pop(1)
    unittest.main()
