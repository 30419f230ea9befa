import re
import time

import pytest

from tests.servers import Reply, free_port, json_reply, serve_host
from wnc.errors import UsageError, WncError
from wnc.history import api, web
from wnc.history.api import Service
from wnc.history.catalogue import Catalogue, web_source
from wnc.history.download import download

pytestmark = pytest.mark.server
ME = "me@example.org"


class Clock:
    """Stands in for `time`, so that an hour passes at once."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in api, web:
        monkeypatch.setattr(module, "time", clock)
    for hosts in "_hosts_that_answered", "_hosts_given_up":
        monkeypatch.setattr(web, hosts, set())
    monkeypatch.setattr(api, "_next_request", {})
    return clock


@pytest.fixture
def host():
    with serve_host() as running:
        running.routes["/api"] = lambda _: json_reply({"fine": True})
        running.files["/a.7z"] = b"a dump"
        yield running


@pytest.mark.parametrize(
    "away", [Reply(b"", 503), Reply(b"", 429), Reply(b"", cut=True, headers={"Content-Length": 9})]
)
def test_an_outage_of_an_hour_is_waited_out_aloud(away, host, clock, tmp_path, capsys):
    host.fault = lambda _, reply: away if clock.now < 3600 else reply
    download(web_source(f"{host.url}/a.7z", 6), tmp_path / "a", None)
    assert (tmp_path / "a").read_bytes() == b"a dump"
    clock.now = 0
    assert Service(f"{host.url}/api", ME).request("GET") == {"fine": True}
    assert "Waiting and trying again" in capsys.readouterr().err


def test_a_host_that_stays_away_is_waited_for_once(clock, tmp_path):
    source = web_source(f"http://127.0.0.1:{free_port()}/a.7z", 6)
    with pytest.raises(WncError, match=r"gave up after 8\d minutes"):
        download(source, tmp_path / "a", None)
    clock.now = 0
    with pytest.raises(WncError, match="cannot reach"):
        download(source, tmp_path / "a", None)
    assert clock.now < 10


def test_a_mistyped_address_fails_quickly(host, clock):
    for url, message in (
        (f"http://127.0.0.1:{free_port()}/api", "cannot reach"),
        (f"{host.url}/apy", "404"),
    ):
        with pytest.raises(WncError, match=message):
            Service(url, ME).request("GET")
    assert clock.now < 10


@pytest.mark.parametrize(
    ("token", "pace", "a_minute"),
    [("", "", 200), ("t", "", 200), ("", "600", 200), ("t", "600", 600)],
)
def test_only_an_account_that_asks_for_it_goes_faster(
    token, pace, a_minute, host, clock, monkeypatch
):
    monkeypatch.setenv("WNC_TOKEN", token)
    monkeypatch.setenv("WNC_REQUESTS_A_MINUTE", pace)
    monkeypatch.setattr(api, "SECONDS_AFTER_SLOW_REPLY", 0.1)
    service = Service(f"{host.url}/api", ME)
    for _ in range(4):
        service.request("GET")
    assert clock.now == pytest.approx(3 * 60 / a_minute)
    if token:
        monkeypatch.setenv("WNC_REQUESTS_A_MINUTE", "2000")
        with pytest.raises(UsageError, match="1 to 600"):
            Service(f"{host.url}/api", ME)


def test_a_slow_reply_is_followed_by_a_wait(host, clock, monkeypatch):
    monkeypatch.setattr(api, "_SLOW_REPLY_SECONDS", 0.02)
    host.fault = lambda _, reply: time.sleep(0.03) or reply
    for _ in range(2):  # Each stage of a command connects anew.
        Service(f"{host.url}/api", ME).request("GET")
    assert clock.now == 5


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("dumps.wikimedia.org", True),
        ("pt.wikipedia.org", True),
        ("notwikipedia.org", False),
        ("wikipedia.org.example", False),
    ],
)
def test_wikimedia_is_known_by_its_domains(name, found):
    assert web.is_wikimedia(f"https://{name}/") == found


def test_the_contact_comes_from_the_environment_in_python_too(monkeypatch):
    monkeypatch.setenv("WNC_CONTACT", "me@example.org")
    assert web.required_contact("http://127.0.0.1/", None) == "me@example.org"


def test_wikimedia_gets_no_request_without_a_contact(host, monkeypatch, tmp_path):
    monkeypatch.setattr(web, "_WIKIMEDIA", re.compile("127.0.0.1"))
    source = web_source(f"{host.url}/a.7z", 6)
    with pytest.raises(WncError, match="WNC_CONTACT"):
        Catalogue(web.open_session(None), host.url).files("enwiki", "7z", bool)
    with pytest.raises(WncError, match="WNC_CONTACT"):
        download(source, tmp_path / "a", None)
    assert host.requests == []
    for stream in "stdin", "stderr":
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    monkeypatch.setattr(web, "_typed_contact", lambda: ME)
    download(source, tmp_path / "a", None)
    assert ME in host.requests[0].headers["User-Agent"]
