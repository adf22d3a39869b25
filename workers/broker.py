"""The Celery app, and the one kind of message that it carries: the id of a job with a unit ready.

A message only wakes an idle worker. That worker then asks the database what to run, until nothing is ready.
"""

import logging
import ssl
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import TypeAdapter, ValidationError

from riskmill.core.errors import InputError, invalid, unknown
from riskmill.core.result.messages import say
from riskmill.tracking.config import Config

QUEUE = "riskmill"
TASK = "riskmill.work"
_OPTIONS: dict[str, type] = {
    "client_name": str,
    "db": int,
    "global_keyprefix": str,
    "health_check_interval": float,
    "max_connections": int,
    "retry_on_timeout": bool,
    "socket_connect_timeout": float,
    "socket_keepalive": bool,
    "socket_timeout": float,
    "virtual_host": int,
}

log = logging.getLogger(__name__)


class Broker:
    """Redis at the configured URL, or else files in the data directory."""

    def __init__(self, config: Config) -> None:
        self.app = Celery("riskmill", set_as_current=False)
        # Messages are never retried: the leases in SQL cover every loss. They are acknowledged late only so that
        # a busy worker holds back none that an idle one could take.
        self.app.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            task_acks_late=True,
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_prefetch_multiplier=1,
            worker_redirect_stdouts=False,
        )
        if config.broker_url:
            self.app.conf.update(_redis_settings(config.broker_url.get_secret_value()))
        else:
            self.app.conf.update(
                broker_url="filesystem://localhost//",
                broker_transport="riskmill.workers.file_transport:Transport",
                broker_transport_options={"folder": str(config.folder("queue")), "polling_interval": 0.02},
            )

    def publish(self, job_id: str) -> None:
        """Say that a job has a unit ready. If the broker is away, the sweeper will say it later."""
        try:
            self.app.send_task(TASK, [job_id])
        except (OperationalError, OSError) as error:
            log.warning("job %s: the broker did not take the message: %s", job_id, error)

    def length(self) -> int:
        """Count the messages that wait."""
        with self.app.connection_for_write() as connection:
            return connection.default_channel.queue_declare(QUEUE).message_count


def _redis_settings(url: str) -> dict[str, Any]:
    """Pass on the URL's options. With TLS, the server's certificate and name are checked, which kombu would not do."""
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    tls = {name: options.pop(name) for name in list(options) if name.startswith("ssl_")}
    for name in options.keys() - _OPTIONS.keys():
        raise unknown(say("option of RISKMILL_BROKER_URL"), name, _OPTIONS)
    try:
        given: dict[str, Any] = {
            name: TypeAdapter(_OPTIONS[name]).validate_python(value) for name, value in options.items()
        }
    except ValidationError as error:
        raise InputError(
            say("An option of RISKMILL_BROKER_URL is wrong: {fault}", fault=invalid(error).message)
        ) from None
    if (database := given.pop("db", given.pop("virtual_host", None))) is not None:
        is_socket = "socket:" in address
        address = (
            f"{address}?virtual_host={database}"
            if is_socket
            else urlsplit(address)._replace(path=f"/{database}").geturl()
        )
    checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return {
        "broker_url": address,
        "broker_transport_options": {"socket_timeout": 3, "socket_connect_timeout": 3, "max_retries": 1} | given,
        "broker_use_ssl": tls | checked if url.startswith("rediss:") else None,
    }
