import re

import pytest


@pytest.fixture
def stranger(bench):
    return bench.app.test_client()


def test_no_route_answers_without_the_token(bench, stranger):
    answered = set()
    for rule in bench.app.url_map.iter_rules():
        for method in rule.methods - {"HEAD"}:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                if stranger.open(re.sub("<[^>]+>", "x", rule.rule), method=method, headers=headers).status_code != 401:
                    answered.add((rule.endpoint, method))
    assert {endpoint for endpoint, method in answered if method != "OPTIONS"} == {
        "api.health",
        "static",
        "bootstrap.static",
    }


def test_the_token_is_traded_for_a_cookie(stranger):
    assert stranger.get("/sign-in?token=错").status_code == 401
    reply = stranger.get("/sign-in?token=secret")
    assert reply.location == "/"
    assert "HttpOnly" in reply.headers["Set-Cookie"]
    assert "secret" not in reply.headers["Set-Cookie"]
    assert stranger.get("/api/v1/jobs").status_code == 200


def test_the_cookie_alone_changes_nothing(stranger):
    token = re.search(
        r'name="csrf_token" value="([^"]+)"', stranger.get("/sign-in?token=secret", follow_redirects=True).text
    )[1]
    example = "/examples/brb"
    assert stranger.post(example).status_code == 400
    assert stranger.post("/api/v1/jobs/x/cancel").status_code == 400
    assert (
        stranger.post("/mlflow/api/2.0/mlflow/runs/delete", headers={"Origin": "http://localhost:1"}).status_code == 403
    )
    assert stranger.post(example, data={"csrf_token": token}).status_code == 303


def test_a_foreign_host_is_refused(bench):
    for path in ("/healthz", "/api/v1/jobs", "/"):
        assert bench.http.get(path, headers={"Host": "elsewhere.invalid", "Accept": "text/html"}).status_code == 400


@pytest.mark.parametrize("path", ["ajax-api/3.0/mlflow/assistant/config", "ajax-api/3.0/mlflow/%61ssistant", "a/../b"])
def test_mlflows_assistant_is_never_forwarded(bench, path):
    assert "not offered" in bench.http.get(f"/mlflow/{path}").json["detail"]
