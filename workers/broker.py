"""The Celery app, and the one kind of message that it carries: the id of a job with a unit ready.

A message only wakes an idle worker. That worker then asks the database what to run, until nothing is ready.
"""

import logging
import ssl
from typing import Any
from urllib.parse import parse_qs, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError

from riskmill.tracking.config import Config

QUEUE = "riskmill"
TASK = "riskmill.work"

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
            self.app.conf.update(
                broker_url=config.broker_url.get_secret_value().partition("?")[0],
                broker_transport_options={"socket_timeout": 3, "socket_connect_timeout": 3, "max_retries": 1},
                broker_use_ssl=_tls(config.broker_url.get_secret_value()),
            )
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


def _tls(url: str) -> dict[str, Any] | None:
    """Check the server's certificate and name, which kombu would not. The URL may name its own `ssl_ca_certs`."""
    if not url.startswith("rediss:"):
        return None
    authority = parse_qs(urlsplit(url).query).get("ssl_ca_certs", [None])[0]
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, "ssl_ca_certs": authority}
