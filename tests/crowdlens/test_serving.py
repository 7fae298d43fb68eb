"""The laptop's server, as a classroom meets it."""

import resource
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from django.test import Client

from crowdlens import serving
from tests.support.servers import Process, free_port


def test_it_holds_more_connections_than_macos_starts_with_open_files(laptop):
    port, most = free_port(), resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, {most}))"
    command = [sys.executable, "-c", f"{limited}; from crowdlens.cli import main; main()"]
    laptop.url = f"http://127.0.0.1:{port}"
    laptop.processes.append(
        Process([*command, "serve", "--port", port], laptop.folder / "log", env=laptop.env)
    )
    laptop.processes[0].wait_for(laptop.is_up, "crowdlens serve")
    with ExitStack() as kept_open:
        for _ in range(300):
            browser = kept_open.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=30)))
            browser.request("GET", "/static/crowdlens/favicon.svg")
            reply = browser.getresponse()
            assert reply.status == 200 and reply.read()


@pytest.mark.parametrize(("database_url", "by_address"), [("", 200), ("postgres://server", 400)])
def test_without_an_address_it_answers_to_no_strangers_name(db, settings, database_url, by_address):
    settings.ALLOWED_HOSTS, settings.DATABASE_URL = ["localhost"], database_url
    serving.listen("0.0.0.0", 0)[0].close()
    hosts = ["localhost", "192.168.1.23:8000", "stranger.example", "192.168.1.23.example"]
    statuses = [Client().get("/healthz", headers={"Host": host}).status_code for host in hosts]
    assert statuses == [200, by_address, 400, 400]


def test_a_reply_to_head_has_no_body_that_would_spoil_the_next_one(laptop):
    laptop.serve()
    with socket.create_connection(("127.0.0.1", laptop.port), timeout=30) as browser:
        for path, last in (("/admin/login/", "keep-alive"), ("/static/crowdlens/favicon.svg", "close")):
            browser.sendall(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\nConnection: {last}\r\n\r\n".encode())
        *replies, rest = browser.makefile("rb").read().split(b"\r\n\r\n")
    assert ([reply[:12] for reply in replies], rest) == ([b"HTTP/1.1 200"] * 2, b"")
