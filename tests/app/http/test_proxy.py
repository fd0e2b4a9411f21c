"""Behind nginx, under a sub-path and with TLS."""

import re
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest

import app
from app.cli.client.server import Server
from app.settings import Settings
from app.storage.db.tables import TokenScope
from app.storage.tokens import create_token
from opsuite.errors import InputError
from tests.app import browsing
from tests.app.browsing import press, wait_for_charts
from tests.app.histories import import_nights
from tests.app.live_server import live_server
from tests.app.servers import Nginx, free_port

browser, page, problems = browsing.browser, browsing.page, browsing.problems

ROOT = "/tools/opwatch"
ADDRESS = re.compile(r'\b(?:href|src|action|data-then|data-send)="(?:[A-Z]+ )?(/[^"]*)"')


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path, auth="token", public_url=f"http://127.0.0.1:{free_port()}{ROOT}/")


@pytest.fixture
def secret(service, client):
    with service.database.write() as session:
        _, secret = create_token(session, "test", TokenScope.WRITE)
    client.headers["Authorization"] = f"Bearer {secret}"
    return secret


@pytest.fixture
def site(request, service, tmp_path):
    """A slash after the upstream's address makes nginx cut the sub-path off."""
    with live_server(service) as upstream:
        passing = f"location {ROOT}/ {{ proxy_pass {upstream}{getattr(request, 'param', '/')}; proxy_redirect off; }}"
        with closing(Nginx(tmp_path, service.settings.public_url.port, passing)):
            yield service.settings.public_address


@pytest.mark.parametrize(
    ("files", "mistake", "remedy"),
    [
        ("*.html", ADDRESS.pattern, "start the address with {{ root }}, or use link()"),
        ("*.js", r"""["'`]/[a-z]""", "take the address from the page, or from import.meta.url"),
        ("*.css", r"""url\(["']?/""", "use a relative address"),
        ("*.py", r"RedirectResponse\((?!root_of)", "use rendering.redirect()"),
        ("*.py", r"""request\.(scope\[.path.\]|url\.path)(?!\n.*root_of)""", "use sub_path.route_of()"),
    ],
)
def test_no_file_assumes_that_the_site_starts_at_the_root(files, mistake, remedy):
    paths = list(Path(app.__file__).parent.rglob(files))
    assert paths
    assert [path.name for path in paths if re.search(mistake, path.read_text())] == [], remedy


@pytest.mark.parametrize("site", ["/", ""], indirect=True, ids=["cut off", "passed on"])
def test_every_address_and_redirect_stays_under_the_sub_path(site, client, secret):
    import_nights(client)
    waiting, seen = [f"{ROOT}/"], set()
    with httpx.Client(base_url=site.removesuffix(ROOT), trust_env=False, timeout=60) as visitor:
        assert visitor.get(f"{ROOT}/healthz").status_code == 200
        assert visitor.get(f"{ROOT}/api/v1/runs").json()["detail"].startswith("This needs a token")
        visitor.headers["Authorization"] = f"Bearer {secret}"
        while waiting:
            path = waiting.pop()
            reply = visitor.get(path)
            assert reply.status_code == 200, path
            html = reply.text if "html" in reply.headers["Content-Type"] else ""
            assert [found for found in ADDRESS.findall(html) if not found.startswith(f"{ROOT}/")] == [], path
            for href in re.findall(r'href="(/[^"]*)"', html):
                if (kind := re.sub(r"\d+|=[^&]*", "", href)) not in seen:  # one of each kind is enough
                    seen.add(kind)
                    waiting.append(href.replace("&amp;", "&"))
        assert {f"{ROOT}/{kind}" for kind in ("results/", "alerts/", "docs", "static/base.css")} <= seen
        assert f"'{ROOT}/openapi.json'" in visitor.get(f"{ROOT}/docs").text
        assert visitor.get(f"{ROOT}/runs/?limit=3").headers["Location"] == f"{ROOT}/runs?limit=3"
        assert visitor.post(f"{ROOT}/sign-out").headers["Location"] == f"{ROOT}/sign-in"


def test_a_browser_signs_in_starts_a_run_and_opens_a_point(page, site, client, secret, problems):
    import_nights(client)
    page.goto(f"{site}/runs/new")
    page.get_by_label("Token").fill(secret)
    press(page, "Sign in")
    problems[:] = [problem for problem in problems if "401" not in problem]
    assert [cookie["path"] for cookie in page.context.cookies()] == [ROOT]

    page.locator("form[data-send] button.primary").click()
    page.wait_for_url(re.compile(rf"{site}/runs/\d+"))

    page.goto(f"{site}/series/1")
    wait_for_charts(page)
    page.evaluate("document.getElementById('history').emit('plotly_click', {points: [{customdata: 1}]})")
    page.wait_for_url(f"{site}/results/1")


def test_the_client_trusts_the_certificates_that_the_environment_names(service, secret, tmp_path, monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run(["openssl", *request.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    port = free_port()

    def greet(certificates):
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates))
        with Server(f"https://127.0.0.1:{port}{ROOT}", secret) as server:
            server.greet()

    with live_server(service) as upstream:
        directives = f"ssl_certificate cert.pem; ssl_certificate_key key.pem; location / {{ proxy_pass {upstream}; }}"
        with closing(Nginx(tmp_path, port, directives, tls=True)):
            greet(tmp_path / "cert.pem")
            for certificates, words in [("", "CERTIFICATE_VERIFY_FAILED"), (tmp_path / "key.pem", "SSL_CERT_FILE")]:
                with pytest.raises(InputError, match=words):
                    greet(certificates)
