import re
import shutil

import pytest
import trustme
from cluster import ROOT, Cluster, compose_config
from servers import Postgres, eventually, free_port

from riskmill.tracking.config import Config

SECRETS = {"RISKMILL_TOKEN": "t", "REDIS_PASSWORD": "r", "POSTGRES_PASSWORD": "p"}


def test_only_the_web_port_is_published_and_everything_is_checked(compose):
    services = compose_config(compose, "docker-compose.yml", **SECRETS)
    assert set(services) == {"web", "worker", "sweeper", "redis", "postgres", "mlflow"}
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service and "container_name" not in service for service in services.values())
    assert {name for name, service in services.items() if "volumes" in service} == {"postgres", "mlflow"}
    assert "\nUSER 10001\n" in (ROOT / "Dockerfile").read_text()


def test_one_service_builds_the_image_and_none_pulls_it(compose):
    services = compose_config(compose, "docker-compose.yml", **SECRETS)
    own = {
        name: (each["pull_policy"], "build" in each) for name, each in services.items() if each["image"] == "riskmill"
    }
    assert own == {"web": ("build", True)} | dict.fromkeys(["worker", "sweeper", "mlflow"], ("never", False))


def test_every_setting_reaches_the_containers(compose):
    table = (ROOT / "docs/cluster.md").read_text().partition("## Settings")[2].partition("\n## ")[0]
    documented = {name for row in re.findall(r"^\| [^|]+", table, re.M) for name in re.findall(r"`([A-Z_]+)`", row)}
    assert documented == {*map(str.upper, Config.model_fields), "WORKERS"}
    inside_the_containers = {"DATA_DIR", "HOST", "PORT", "MLFLOW_URL"}
    given = {f"RISKMILL_{name}": f"my {name}" for name in documented - inside_the_containers}
    services = compose_config(compose, "docker-compose.yml", **SECRETS | given)

    def missing(service):
        return {name.removeprefix("RISKMILL_") for name, _ in given.items() - services[service]["environment"].items()}

    assert missing("web") == {"WORKERS"}
    for_pages = {"TOKEN", "URL", "TRUSTED_HOSTS", "TRUSTED_PROXY", "LANGUAGE"}
    assert missing("worker") == for_pages | {"MLFLOW_TOKEN"}
    assert missing("sweeper") == for_pages | {"WORKERS"}
    assert "MLFLOW_TOKEN" not in missing("mlflow")


@pytest.mark.parametrize("secret", SECRETS)
def test_no_password_has_a_default(compose, secret):
    with pytest.raises(ValueError, match=secret):
        compose_config(compose, "docker-compose.yml", **SECRETS | {secret: ""})


@pytest.fixture
def private_postgres(postgres):
    with Postgres(postgres.programs) as server:
        yield server


def test_a_worker_joins_over_tls_with_two_urls(compose, redis_server, private_postgres, tmp_path):
    postgres, authority, tls_port = private_postgres, trustme.CA(), free_port()
    issued, tls = authority.issue_cert("localhost"), postgres.folder
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued.cert_chain_pems[0].write_to_path(tls / "server.crt")
    issued.private_key_pem.write_to_path(tls / "server.key")
    shutil.copy(ROOT / "deploy/pg_hba.conf", tls)
    (tls / "server.key").chmod(0o600)
    shutil.chown(tls / "server.key", tls.owner())
    rewrites = {"/tls/": f"{tls}/", "6380": str(tls_port)}
    cluster = Cluster(compose, postgres, tmp_path, 0, ["docker-compose.remote.yml"], rewrites)
    postgres.tool("psql", "-c", f"ALTER ROLE riskmill PASSWORD '{cluster.password}'", "postgres").check_returncode()
    postgres.stop()
    postgres.start(*map(cluster.local, cluster.services["postgres"]["command"][1:]))
    database = cluster.database.replace("@127.0.0.1", f":{cluster.password}@localhost")
    assert b"no pg_hba.conf entry" in postgres.tool("psql", "-c", "", f"{database}?sslmode=disable").stderr

    def join(name, host):
        cluster.start(
            name,
            RISKMILL_BROKER_URL=f"rediss://:{cluster.password}@{host}:{tls_port}/0?ssl_ca_certs={tmp_path}/ca.pem",
            RISKMILL_DATABASE_URL=f"{database}?sslmode=verify-full&sslrootcert={tmp_path}/ca.pem",
        )

    with cluster:
        job = cluster.client.example("pca-ann")
        join("worker-misled", "127.0.0.1")
        eventually(lambda: "certificate verify failed" in cluster.logs())
        assert cluster.client.job(job["id"])["state"] == "queued"
        join("worker-remote", "localhost")
        assert cluster.client.wait(job["id"], 90)["state"] == "succeeded"
        assert cluster.finished_run(job["id"])["info"]["status"] == "FINISHED"
        assert [cluster.healthy(name) for name in ("web", "worker", "sweeper", "mlflow", "redis")] == [True] * 5
    assert list((tmp_path / "worker-remote").iterdir()) == []
    assert f"job {job['id']} succeeded" in cluster.logs()
    assert cluster.password not in cluster.logs()
    assert cluster.token not in cluster.logs()
