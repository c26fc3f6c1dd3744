"""What `xmlenrich serve` answers, and who may ask.

usage: python3 test_service.py PROGRAM
"""
import email
import email.policy
import gzip
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from xml.etree import ElementTree

from harness import ROOT, shell
from running_program import enriched, expect, main, wait_until
from serving import XML, answer_on, ask, serving
from test_docs import blocks, check_example, copy_project, examples_in

REJECTING = ("--set", "onMiss=reject", "--set", "recordElement=/d/r")
RECORDS = b"<d><r><k>7</k></r><r><k>9</k></r></d>"


def counts(answer):
    return [answer.headers[f"Xmlenrich-{name}"]
            for name in ("Hits", "Misses", "Removed-Records", "Changed")]


def refusal(workspace, words):
    result = shell(f"xmlenrich serve -t t.csv -e //k {words}", workspace.folder, workspace.program)
    expect((result.status, result.out), (2, b""))
    return result.err.decode()


def test_a_document_comes_back_with_its_counts(workspace):
    with serving(workspace) as service:
        text = b"<?xml version='1.0'?>\r\n<d><k>7</k><k>9</k><k>7</k></d>\n"
        answer = service.post("/enrich", text)
        expect((answer.status, answer.body), (200, enriched(text)))
        expect(counts(answer), ["2", "1", "0", "true"])
        expect(counts(service.post("/enrich", b"<d/>")), ["0", "0", "0", "false"])
        expect(service.metric('hits_total{lookup="t"}'), 2)


def test_content_type_gives_format_and_charset(workspace):
    workspace.write("t.csv", "id,name\né,Ø€\n".encode())
    with serving(workspace) as service:
        for given, body, wanted_type, wanted in [
            ("text/xml; charset=iso-8859-1", b"<k>\xe9</k>", "text/xml; charset=iso-8859-1",
             b'<k name="\xd8&#8364;">\xe9</k>'),
            ("text/html; charset=utf-8", "<p><k>é".encode(), "text/html; charset=utf-8",
             '<p><k name="Ø€">é'.encode()),
            ("application/x-www-form-urlencoded", "<k>é</k>".encode("utf-16"), "application/xml",
             '<k name="Ø€">é</k>'.encode("utf-16")),
            ("text/plain; charset=utf-8", "<!DOCTYPE html><k>é".encode(),
             "text/html; charset=utf-8", '<!DOCTYPE html><k name="Ø€">é'.encode()),
            ("application/rss+xml; charset=latin1", "<k>é</k>".encode("utf-8-sig"),
             "application/rss+xml; charset=UTF-8", '<k name="Ø€">é</k>'.encode("utf-8-sig")),
        ]:
            answer = service.post("/enrich", body, {"Content-Type": given})
            expect((answer.headers["Content-Type"], answer.body), (wanted_type, wanted))
        answer = service.post("/enrich?format=html&encoding=windows-1252", b"<k>\xe9")
        expect((answer.headers["Content-Type"], answer.body),
               ("text/html; charset=windows-1252", b'<k name="\xd8\x80">\xe9'))


def test_the_query_describes_the_document(workspace):
    workspace.write("t.csv", b"id,name\nhttp://a.example/?x=1&y,Oak\n")
    with serving(workspace, "-k", "id=$url") as service:
        url = "/enrich?url=http://a.example/%3Fx=1%26y"
        expect(service.post(url, b"<k/>").body, b'<k name="Oak"/>')
        unknown = service.post("/enrich", b"<k/>")
        expect((unknown.status, "?url=" in unknown.json["message"]), (422, True))
        expect(service.post(url + "&format=html", b"<k>").body, b'<k name="Oak">')
        for query in "uri=x", "format=pdf", "url=a&url=b", "url=a%00b":
            expect((query, service.post(f"/enrich?{query}", b"<k/>").status), (query, 400))


def test_a_bad_document_gets_its_place_and_is_not_counted(workspace):
    with serving(workspace) as service, closing(service.connect()) as connection:
        answer = ask(connection, "POST", "/enrich", b"<d><k>7</k>\n  <a></b></d>", XML)
        expect((answer.status, answer.json["line"], answer.json["column"] > 0), (422, 2, True))
        expect(ask(connection, "POST", "/enrich", b"", XML).status, 422)
        deep = ask(connection, "POST", "/enrich", b"<a>" * 2000, XML)
        expect((deep.status, "--limit depth" in deep.json["message"]), (422, True))
        expect(service.metric('hits_total{lookup="t"}'), 0)
        expect(ask(connection, "POST", "/enrich", b"<k>7</k>", XML).body, enriched(b"<k>7</k>"))


def test_large_chunked_and_compressed_bodies(workspace):
    text = b"<d>%s</d>" % b"".join(b"<k>7</k><p>%d</p>" % n for n in range(200000))
    with serving(workspace, "--limit", "body=5M") as service:
        pieces = (text[at:at + 70001] for at in range(0, len(text), 70001))
        packed = gzip.compress(text, 1)
        for body in text, pieces, packed:
            expect(service.post("/enrich", body).body == enriched(text), True)
        expect(service.post("/enrich", packed[:-9]).status, 422)
        expect(service.post("/enrich", gzip.compress(bytes(6 << 20))).status, 413)
        expect(service.post("/enrich", gzip.compress(b"<k>7</k>")).body, enriched(b"<k>7</k>"))
        expect(service.post("/enrich", gzip.compress(packed)).status, 415)
        expect(service.post("/enrich", b"x", {"Content-Encoding": "gzip, br"}).status, 415)
        expect(answer_on(service.send(b"POST /enrich?format=html HTTP/1.0\r\n\r\n")).status, 411)
        expect(service.post("/enrich", b"x", {"Content-Type": "multipart/form-data"}).status, 415)
        wait_until(lambda: service.metric("held_bytes") == 0)


def test_a_body_past_the_limit_gets_413_however_it_is_sent(workspace):
    with serving(workspace, "--limit", "body=1K") as service:
        expect(service.post("/enrich", b"<k>7</k>".ljust(1024)).status, 200)
        for body in b"<k>7</k>".ljust(1025), bytes(30 << 20), iter([bytes(1 << 20)] * 30):
            answer = service.post("/enrich", body)
            expect((answer.status, "--limit body" in answer.json["message"]), (413, True))
        unsent = b"POST /enrich HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n"
        expect(answer_on(service.send(unsent)).status, 413)


def test_rejected_records_reach_the_caller(workspace):
    with serving(workspace, *REJECTING) as service:
        answer = service.post("/enrich", RECORDS)
        expect((answer.status, "<r><k>9</k></r>" in answer.json["rejects"]), (422, True))
        answer = service.post("/enrich", RECORDS, {**XML, "Accept": "multipart/mixed"})
        expect(counts(answer), ["1", "1", "1", "true"])
        message = email.message_from_bytes(
            f"Content-Type: {answer.headers['Content-Type']}\r\n\r\n".encode() + answer.body,
            policy=email.policy.strict)
        document, rejects = (part.get_payload(decode=True) for part in message.iter_parts())
        expect(document, b'<d><r><k name="Oak">7</k></r></d>')
        expect(bool(re.fullmatch(rb"<rejects>\n<reject .*<k>9</k>.*</rejects>\n", rejects, re.S)),
               True)


def test_the_rejects_file_is_added_to(workspace):
    for _ in range(2):
        with serving(workspace, *REJECTING, "--rejects", "r.xml") as service:
            expect(service.post("/enrich", RECORDS).body, b'<d><r><k name="Oak">7</k></r></d>')
            expect(service.post("/enrich", RECORDS[:-1]).status, 422)
    expect((workspace.folder / "r.xml").read_bytes().count(b"<k>9</k>"), 2)
    expect("not a whole rejects file" in refusal(workspace, "--listen 127.0.0.1:0 --rejects t.csv"),
           True)


def test_the_rejects_file_can_be_rotated(workspace):
    path = workspace.folder / "r.xml"
    with serving(workspace, *REJECTING, "--rejects", "r.xml") as service:
        for number, rotate in enumerate([lambda: path.rename(path.with_suffix(".old")), path.unlink,
                                         lambda: os.truncate(path, 0)]):
            rotate()
            expect(service.post(f"/enrich?path=in/{number}.xml", RECORDS).status, 200)
            expect([reject.get("document") for reject in ElementTree.parse(path).getroot()],
                   [f"in/{number}.xml"])
        workspace.write("r.xml", b"not rejects")
        expect(service.post("/enrich", RECORDS).status, 503)
    expect("regular file" in refusal(workspace, "--listen 127.0.0.1:0 --rejects -"), True)


def test_work_ends_when_the_client_hangs_up(workspace):
    """Each key's query counts to a million, and the document has far too many to finish."""
    sqlite3.connect(workspace.folder / "t.db").execute("create table t(id)").connection.close()
    query = ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 1e6) "
             "select max(i) as name from n where ? <> ''")
    lookups = ("-t", "t.db", "--query", query, "-k", "id", "-e", "//k")
    text = b"<d>%s</d>" % b"".join(b"<k>%d</k>%s" % (n, b" " * 99) for n in range(100000))
    with serving(workspace, lookups=lookups) as service:
        with closing(service.connect()) as connection:
            connection.request("POST", "/enrich", text, XML)
        wait_until(lambda: service.metric('requests_total{path="/enrich",status="408"}'))


def test_lookup(workspace):
    workspace.write("two.csv", 'a,b,price\nx y,é,"5""<"\n'.encode())
    with serving(workspace, "-t", "two.csv", "-k", "a=@a", "-k", "b=@b", "-e", "//p") as service:
        expect(service.get("/lookup?lookup=t&key=7").json, {"name": "Oak"})
        expect(service.get("/lookup?key=x+y&lookup=two&key=%C3%A9").json, {"price": '5"<'})
        for query, status in [("lookup=t&key=9", 404), ("lookup=t&key=", 404), ("key=7", 400),
                              ("lookup=u&key=7", 400), ("lookup=two&key=x", 400), ("lookup=t", 400),
                              ("lookup=t&key=7%00", 400), ("lookup=t&key=%FF", 400)]:
            expect((query, service.get(f"/lookup?{query}").status), (query, status))
        expect(service.metric('hits_total{lookup="two"}'), 1)
        expect(service.metric('misses_total{lookup="t"}'), 2)


def test_unknown_paths_and_methods(workspace):
    with serving(workspace) as service:
        expect(service.get("/enrich").headers["Allow"], "POST")
        expect(service.get("/reload").status, 405)
        expect(service.post("/enrich/", b"<k/>").status, 404)
        with closing(service.connect()) as connection:
            expect(ask(connection, "HEAD", "/healthz")[::2], (200, b""))


def test_reload_tells_its_outcome_each_time(workspace):
    with serving(workspace) as service:
        expect(service.post("/reload").json, {"reloaded": []})
        workspace.write("t.csv", b"id,name\n7,Elm\n")
        expect(service.post("/reload").json, {"reloaded": ["t"]})
        workspace.write("t.csv", b'id,name\n7,"Fir\n')
        for _ in range(2):
            answer = service.post("/reload")
            expect((answer.status, "old table is kept" in answer.json["message"]), (500, True))
        expect(service.get("/lookup?key=7").json, {"name": "Elm"})
        expect(service.metric('table_outdated{lookup="t"}'), 1)
        workspace.write("t.csv", b"id,name\n7,Ash\n8,Yew\n")
        service.process.send_signal(signal.SIGHUP)
        wait_until(lambda: service.get("/lookup?key=7").json == {"name": "Ash"})
        expect(service.metric('table_outdated{lookup="t"}'), 0)
        expect(service.metric('table_rows{lookup="t"}'), 2)


def test_a_reload_does_not_move_the_default_key(workspace):
    with serving(workspace) as service:
        workspace.write("t.csv", b"name,id\n7,8\n")
        expect("no longer the first column" in service.post("/reload").json["message"], True)
        workspace.write("t.csv", b"code,name\n7,Elm\n")
        expect(service.post("/reload").status, 200)
        expect(service.get("/lookup?key=7").json, {"name": "Elm"})


def test_a_locked_database_is_not_a_miss(workspace):
    with closing(sqlite3.connect(workspace.folder / "t.db", isolation_level=None)) as database:
        database.executescript("create table t(id, name); insert into t values ('7', 'Oak')")
        lookups = ("-t", "odbc:Driver=SQLite3;Database=t.db;Timeout=50", "-k", "id", "-e", "//k",
                   "--query", "select name from t where id = ?")
        with serving(workspace, lookups=lookups) as service:
            database.execute("begin exclusive")
            for answer in service.post("/enrich", b"<k>7</k>"), service.get("/lookup?key=7"):
                expect((answer.status, answer.headers["Retry-After"]), (503, "1"))
            database.execute("rollback")
            wait_until(lambda: service.get("/healthz").status == 200)
            wait_until(lambda: service.post("/enrich", b"<k>7</k>").body == enriched(b"<k>7</k>"))
            database.execute("drop table t")
            expect(service.get("/lookup?key=8").status, 500)


def test_a_token_guards_all_but_health(workspace):
    workspace.write("token", b"\xef\xbb\xbfsesame\r\n")
    paths = json.loads((ROOT / "config/openapi.json").read_text())["paths"]
    with serving(workspace, "--token-file", "token") as service:
        for path in [*paths, "/other"]:
            for wrong in None, "Bearer sesam", "Bearer sesame2", "Bearer ", "sesame":
                answer = service.get(path, {"Authorization": wrong} if wrong else {})
                expect((path, answer.status), (path, 200 if path == "/healthz" else 401))
        expect(service.post("/enrich", bytes(8 << 20)).status, 401)
        right = {"Authorization": "bearer sesame", "Host": "enrich.example"}
        expect(service.get("/lookup?key=7", right).status, 200)


def test_without_a_token_foreign_sites_are_refused(workspace):
    with serving(workspace) as service:
        for host, status in [("localhost:99", 200), ("[::1]:80", 200), ("127.0.0.2", 200),
                             ("other.example", 403), ("127.0.0.1.other.example", 403),
                             ("localhost:1@other.example", 403), ("[::1].other.example", 403)]:
            expect((host, service.get("/metrics", {"Host": host}).status), (host, status))
        for origin, status in [(service.url, 200), ("null", 403), ("http://127.0.0.1:1", 403),
                               (f"{service.url}.other.example", 403)]:
            expect((origin, service.post("/reload", b"", {"Origin": origin}).status),
                   (origin, status))


def test_settings_are_checked_before_listening(workspace):
    workspace.write("empty", b"\n")
    workspace.write("wide", "sesame".encode("utf-16"))
    # Each has a table that cannot load, so a check that let one pass would still open no socket.
    for words, wanted in [("--listen 0.0.0.0:0", "--token-file"),
                          ("--listen [::]:0", "--token-file"),
                          ("--listen 8470", "HOST:PORT"), ("--listen 127.0.0.1:65536", "HOST:PORT"),
                          ("--token-file empty", "is empty"), ("--token-file wide", "UTF-16"),
                          ("--token-file absent", "absent"), ("--limit body=0", "above 0"),
                          ("-o out.xml", "does not apply"), ("in.xml", "over HTTP")]:
        expect((words, wanted in refusal(workspace, f"{words} -k absent")), (words, True))
    with serving(workspace) as service:
        taken = service.url.removeprefix("http://")
        expect("in use" in refusal(workspace, f"--listen {taken}"), True)


def test_a_unix_socket(workspace):
    path = workspace.folder / "s"
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    with serving(workspace, listen="unix:s") as service:
        expect(service.url, "unix:s")
        expect("in use" in refusal(workspace, "--listen unix:s"), True)
        command = "curl -sf --unix-socket s -d '<k>7</k>' http://any/enrich"
        expect(shell(command, workspace.folder, workspace.program).out, enriched(b"<k>7</k>"))
    expect(path.exists(), False)
    expect("in use" in refusal(workspace, "--listen unix:t.csv"), True)


def test_names_and_keys_stay_text(workspace):
    name = 'a"} 1\\\n<b>é'
    lookup = ('<component name="a&quot;} 1\\&#10;&lt;b>é"><fileName>t.csv</fileName>'
              '<hasColumnLabels>true</hasColumnLabels><keyColumn type="number">id</keyColumn>'
              "<targetElement>//k</targetElement></component>")
    workspace.write("c.xml", lookup.encode())
    with serving(workspace, lookups=("-c", "c.xml", "-c", "c.xml")) as service:
        answer = service.post("/enrich", "<k>é&#13;&#10;Set-Cookie: x</k>".encode())
        expect(answer.headers["Set-Cookie"], None)
        expect(re.findall("%C3.*x'", answer.headers["Xmlenrich-Warning"]),
               ["%C3%A9%0ASet-Cookie: x'"])
        expect([lookup["name"] for lookup in service.get("/lookups").json], [name, name])
        # Debian's own Python is the one that has the parser from Prometheus's makers.
        script = ("import json, sys; from prometheus_client import parser\n"
                  "print(json.dumps([[each.name, each.labels, each.value] for family in\n"
                  "  parser.text_string_to_metric_families(sys.stdin.read())\n"
                  "  for each in family.samples]))")
        samples = json.loads(subprocess.check_output(["/usr/bin/python3", "-c", script],
                                                     input=service.get("/metrics").body))
    expect([sample[1:] for sample in samples if sample[0] == "xmlenrich_unreadable_keys_total"],
           [[{"lookup": name}, 1], [{"lookup": name, "position": "2"}, 1]])
    expect(["xmlenrich_request_duration_seconds_bucket", {"path": "/enrich", "le": "+Inf"}, 1]
           in samples, True)
    manual = (ROOT / "docs/service.md").read_text()
    names = {re.sub("_(bucket|sum|count)$", "", sample[0]) for sample in samples}
    expect([name for name in names if name.removeprefix("xmlenrich_") not in manual], [])


def test_a_preview_marks_the_edits_of_every_pass(workspace):
    workspace.write("u.csv", b"id,note\nOak,hard\n")
    later = ("-t", "u.csv", "-e", "//name", "--set", "writeAs=text")
    with serving(workspace, "--set", "writeAs=siblings", "--set", "onMiss=drop", "--set",
                 "recordElement=/d/r", *later) as service:
        text = "<d>é<r><k a='>'>9</k></r><r><k>7</k></r><name>Elm</name></d>"
        answer = service.post("/preview", text.encode()).json
        forms = {"kept": "{}{}", "added": "[+{}{}]", "removed": "[-{}{}]"}
        keys = {n: f"?{miss['key'][0]}" for n, miss in enumerate(answer["misses"])}
        shown = "".join(forms[span["kind"]].format(span["text"], keys.get(span.get("miss"), ""))
                        for span in answer["spans"])
        expect(shown, "<d>é[-<r>][-<k a='>'>?9][-9</k></r>]<r><k>7</k>[+<name>hard</name>]</r>"
                      "<name>?ElmElm</name></d>")
        expect((answer["hits"], service.metric('hits_total{lookup="t"}')), (2, 0))


def test_openapi_describes_the_real_answers(workspace):
    description = json.loads((ROOT / "config/openapi.json").read_text())

    def resolve(item):
        for step in item.get("$ref", "#").split("/")[1:]:
            item = (description if step == "components" else item)[step]
        return item

    with serving(workspace) as service:
        asked = [("/enrich", "", b"<k>7</k>"), ("/enrich", "", b"<k>"), ("/lookup", "?key=7", None),
                 ("/lookup", "?key=9", None), ("/lookup", "", None), ("/healthz", "", None),
                 ("/metrics", "", None), ("/reload", "", b""), ("/", "", None),
                 ("/lookups", "", None), ("/preview", "", b"<k>9</k>")]
        expect({path for path, *_ in asked}, set(description["paths"]))
        for path, query, body in asked:
            answer = service.get(path + query) if body is None else service.post(path, body)
            operation = description["paths"][path]["get" if body is None else "post"]
            response = resolve(operation["responses"][str(answer.status)])
            expect({name for name in answer.headers if name.startswith("Xmlenrich-")},
                   set(response.get("headers", {})) - {"Xmlenrich-Warning"})
            schema = resolve(response["content"][answer.headers.get_content_type()]["schema"])
            if "required" in schema.get("items", schema):
                item = answer.json[0] if "items" in schema else answer.json
                expect(set(item), set(schema.get("items", schema)["required"]))


def test_systemd_is_told_when_the_service_is_ready(workspace):
    unit = (ROOT / "stage/package/xmlenrich@.service.in").read_text()
    command = re.search(r"^ExecStart=\S+ serve (.*)", unit, re.M)[1]
    expect(command, "-c /etc/xmlenrich/%i.xml $OPTIONS")
    workspace.write("xmlenrich@a.service",
                    unit.replace("@program@", str(workspace.program)).encode())
    checked = shell("systemd-analyze verify --man=no ./xmlenrich@a.service 2>&1", workspace.folder,
                    workspace.program)
    expect((checked.status, b"xmlenrich@" in checked.out), (0, False))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        workspace.variables["NOTIFY_SOCKET"] = f"@xmlenrich-test-{os.getpid()}"
        manager.bind(workspace.variables["NOTIFY_SOCKET"].replace("@", "\0"))
        with serving(workspace):
            expect(manager.recv(99), b"READY=1")


def test_the_manual_and_its_clients(workspace):
    """The page's first command starts the service, which here gets a free port."""
    folder = copy_project(workspace.folder, workspace.program)
    (folder / "docs").symlink_to(ROOT / "docs")
    (start, address), *examples = [example for block in blocks(ROOT / "docs/service.md", "console")
                                   for example in examples_in(block)]
    with serving(workspace, lookups=start.split()[2:]) as service:
        for command, shown in examples:
            check_example(command.replace(address.strip(), service.url), shown, folder,
                          workspace.program)


def test_the_clients_send_the_token(workspace):
    workspace.write("token", b"sesame\n")
    with serving(workspace, "--token-file", "token") as service:
        for client in "bash {}/enrich.sh", "java {}/EnrichClient.java":
            command = f"TOKEN_FILE=token {client.format(ROOT / 'docs/examples')} {service.url}"
            result = shell(command, workspace.folder, workspace.program, b"<k>7</k>")
            expect(result, (0, enriched(b"<k>7</k>"), b""))


if __name__ == "__main__":
    main(globals())
