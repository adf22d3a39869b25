"""The service behind nginx with TLS, on a machine that has a system proxy and other tools' settings."""

import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
import trustme
from servers import Stack, eventually, free_port, needs

from riskmill.api import Client

NGINX = """daemon off; master_process off; user daemon; pid {folder}/pid; events {{}}
http {{
    access_log off; client_body_temp_path {folder}/t; proxy_temp_path {folder}/t; fastcgi_temp_path {folder}/t;
    uwsgi_temp_path {folder}/t; scgi_temp_path {folder}/t; include {folder}/site.conf;
}}"""


@pytest.fixture(scope="module")
def system_proxy():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.fixture(scope="module")
def service(tmp_path_factory, system_proxy):
    folder, proxy = tmp_path_factory.mktemp("networks"), f"http://127.0.0.1:{system_proxy.getsockname()[1]}"
    environment = dict.fromkeys(("http_proxy", "https_proxy", "ALL_PROXY"), proxy) | {
        "no_proxy": "",
        "NO_PROXY": "",
    }
    environment |= {"CELERY_BROKER_URL": "memory://", "MLFLOW_TRACKING_USERNAME": "u", "MLFLOW_TRACKING_PASSWORD": "p"}
    public = f"https://localhost:{free_port()}"
    with Stack(folder, 1, RISKMILL_URL=public, RISKMILL_TRUSTED_PROXY="127.0.0.1", **environment) as stack:
        stack.public, stack.foreign = public, environment
        yield stack


@pytest.fixture(scope="module")
def visitor(service):
    """Start nginx with the manual's configuration, and give a maker of clients from addresses on loopback."""
    nginx, folder, authority = needs(shutil.which("nginx"), "nginx on PATH"), service.folder, trustme.CA()
    issued, port, trust = (
        authority.issue_cert("localhost"),
        httpx.URL(service.public).port,
        ssl.create_default_context(),
    )
    issued.cert_chain_pems[0].write_to_path(folder / "server.crt")
    issued.private_key_pem.write_to_path(folder / "server.key")
    authority.configure_trust(trust)
    site = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()
    own = {"443": f"127.0.0.1:{port}", ":8000": f":{service.port}", "/etc/nginx/tls": folder, "/var/log/nginx": folder}
    (folder / "site.conf").write_text(re.sub("|".join(own), lambda found: str(own[found[0]]), site))
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder))

    def client(address="127.0.0.2"):
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=service.public, transport=transport, timeout=60)

    with subprocess.Popen([nginx, "-c", folder / "nginx.conf", "-e", folder / "error.log"]) as process:
        try:
            eventually((folder / "pid").exists, 20)
            yield client
        finally:
            process.terminate()


def test_a_job_runs_and_reaches_mlflow_and_the_system_proxy_sees_nothing(service, system_proxy, monkeypatch):
    for name, value in service.foreign.items():
        monkeypatch.setenv(name, value)
    with Client(service.url, service.token) as client:
        job_id = client.wait(client.example("spa")["id"], 90)["id"]
    assert service.finished_run(job_id)["info"]["status"] == "FINISHED"
    with pytest.raises(BlockingIOError):
        system_proxy.accept()


def test_a_browser_signs_in_and_uploads_through_nginx(service, visitor):
    with visitor() as browser:
        signed = browser.get("/sign-in", params={"token": service.token})
        assert "Secure" in signed.headers["Set-Cookie"]
        csrf = re.search(r'name="csrf_token" value="([^"]+)', browser.get("/start").text)[1]
        table = {"file": ("large.csv", b"a,b\n" + b"1.25,2.5\n3.75,1.5\n" * 100_000)}
        headers = {"Origin": service.public, "Referer": f"{service.public}/start"}
        uploaded = browser.post("/start", data={"csrf_token": csrf}, files=table, headers=headers)
        assert uploaded.status_code == 303
        for reply in (signed, uploaded, browser.get("/mlflow")):
            assert str(reply.next_request.url).startswith(service.public)
        foreign = browser.post("/start", data={"csrf_token": csrf}, headers={"Origin": "https://localhost:1"})
        assert foreign.status_code == 403
    assert "/sign-in" in (log := (service.folder / "riskmill.log").read_text())
    assert service.token not in log


def test_guesses_count_against_the_clients_own_address(visitor):
    def guess(client, number):
        headers = {"Authorization": f"Bearer {number}", "X-Forwarded-For": f"127.0.1.{number}"}
        return client.get("/api/v1/jobs", headers=headers).status_code

    with visitor("127.0.0.3") as guesser, visitor("127.0.0.4") as neighbour:
        assert [guess(guesser, number) for number in range(11)] == [401] * 10 + [429]
        assert guess(neighbour, 0) == 401
