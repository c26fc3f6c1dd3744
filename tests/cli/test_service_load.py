"""`xmlenrich serve` under load, with slow and many clients, and as it stops.

usage: python3 test_service_load.py PROGRAM      ThreadSanitizer runs these too.
"""
import re
import resource
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from harness import HANG_SECONDS
from running_program import enriched, expect, main, wait_until
from serving import XML, answer_on, ask, serving

HEAD = b"POST /enrich HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


def is_instrumented(workspace):
    return bool(re.search(rb"__[at]san_init", workspace.program.read_bytes()))


def table(version):
    return b"id,name\n" + b"".join(b"%d,v%d-%d\n" % (key, version, key) for key in range(200))


def test_no_answer_is_wrong_or_lost_during_reloads(workspace):
    workspace.write("t.csv", table(0))
    done = threading.Event()

    def client(number):
        """Returns how many keys it sent. Every 40th document is a large one."""
        sent = latest = 0
        with closing(service.connect()) as connection:
            for turn in range(10**9):
                keys = [(number + turn + n) % 200 for n in range(5 if turn % 40 else 30000)]
                text = b"<d n='%d'>%s</d>" % (turn, b"".join(b"<k>%d</k>" % key for key in keys))
                answer = ask(connection, "POST", "/enrich", text, XML)
                version = int(re.search(rb'name="v(\d+)', answer.body)[1])
                wanted = re.sub(rb"<k>(\d+)", rb'<k name="v%d-\1">\1' % version, text)
                expect((answer.body == wanted, version >= latest), (True, True))
                sent, latest = sent + len(keys), version
                if done.is_set():
                    return sent

    with serving(workspace, "--reload", "0.05") as service, ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        try:
            for version in range(1, 13):
                workspace.write("t.csv", table(version))
                service.process.send_signal(signal.SIGHUP)
                expect(service.post("/reload").status, 200)
                expect(service.get("/lookup?key=3").json, {"name": f"v{version}-3"})
        finally:
            done.set()
        sent = sum(client.result() for client in clients)
        expect(service.metric('hits_total{lookup="t"}'), sent + 12)


def test_memory_is_flat_over_a_million_requests(workspace):
    """Some of the documents are malformed, and each has names that no other has."""
    workspace.write("load.lua", b"""
        local n = tonumber(os.getenv("FIRST"))
        local last = n + tonumber(os.getenv("COUNT"))
        local function one()
            n = n + 1
            if n % 4 == 0 then return wrk.format("GET", "/lookup?key=" .. n) end
            local text = string.format("<d><k>7</k><e%d a%d='1'/><k>%d</k>", n, n, n)
            return wrk.format("POST", "/enrich", {}, text .. (n % 8 == 1 and "</e>" or "</d>"))
        end
        request = function()
            if n > last + 1000 then os.exit(0) end
            local several = {}
            for i = 1, 20 do several[i] = one() end
            return table.concat(several)
        end""")

    def load(turn, count):
        signal.alarm(HANG_SECONDS)
        variables = {**workspace.variables, "FIRST": str(turn * count), "COUNT": str(count)}
        subprocess.run(["wrk", "-t1", "-c4", "-d1h", "-s", "load.lua", service.url], check=True,
                       cwd=workspace.folder, env=variables, stdout=subprocess.DEVNULL)

    with serving(workspace) as service:
        if is_instrumented(workspace):
            load(0, 5000)
            return
        load(0, 100000)
        before = service.megabytes()
        for turn in range(1, 11):
            load(turn, 100000)
        expect(service.metric('hits_total{lookup="t"}') > 600000, True)
        expect(max(service.megabytes() - before, 8), 8)


def test_slow_clients_are_cut_off_and_delay_nobody(workspace):
    with serving(workspace) as service, ExitStack() as sockets:
        slow = [sockets.enter_context(service.send(start)) for start in
                (b"", b"GET /healthz?", b"POST /enrich HTTP/1.1\r\nX: ", HEAD % 50000)]
        expect(service.post("/enrich", b"<k>7</k>").status, 200)
        while slow:
            for opened in list(slow):
                opened.settimeout(0.2)
                try:
                    expect(opened.recv(1), b"")
                    slow.remove(opened)
                except ConnectionError:
                    slow.remove(opened)
                except socket.timeout:
                    opened.send(b"x")
        wait_until(lambda: service.metric("held_bytes") == 0)


def test_idle_connections_make_room_for_new_ones(workspace):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300))

    with serving(workspace, preexec_fn=few_files) as service, ExitStack() as sockets:
        for _ in range(200):
            sockets.enter_context(service.send(b"GET /"))
        expect(service.post("/enrich", b"<k>7</k>").status, 200)
        wait_until(lambda: service.metric("connections") <= 50)


def test_many_large_bodies_stay_out_of_memory(workspace):
    text = b"<d><k>7</k>%s</d>" % (b"<p>text</p>" * 100000)
    with serving(workspace, "-j2") as service:
        waiting = [service.send(HEAD % len(text) + text[:-1]) for _ in range(150)]
        for opened in waiting:
            opened.sendall(text[-1:])
        for opened in waiting:
            expect(answer_on(opened).body == enriched(text), True)
        expect(is_instrumented(workspace) or service.megabytes("VmHWM") < 120, True)


def is_refusing(service):
    try:
        service.send(b"").close()
    except ConnectionError:
        return True
    return False


def test_sigterm_finishes_what_is_in_flight(workspace):
    with serving(workspace) as service, closing(service.connect()) as idle:
        expect(ask(idle, "GET", "/healthz").status, 200)
        half_sent = service.send(HEAD % 8 + b"<k>7")
        wait_until(lambda: service.metric("held_bytes") == 4)
        service.process.terminate()
        service.process.is_stopping = True
        wait_until(lambda: is_refusing(service))
        expect(idle.sock.recv(1), b"")
        half_sent.sendall(b"</k>")
        answer = answer_on(half_sent)
        expect((answer.body, answer.headers["Connection"]), (enriched(b"<k>7</k>"), "close"))


if __name__ == "__main__":
    main(globals())
