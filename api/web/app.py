"""The application factory, and the production server around it."""

import hashlib
import logging
import sys
import threading
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode, urlsplit

import waitress
from flask import Flask, Response
from flask_bootstrap import Bootstrap5
from flask_openapi import OpenAPI

from riskmill.api import apart
from riskmill.api.service import Service
from riskmill.api.web import auth, language, limits, mlflow_proxy, problems
from riskmill.api.web.lanes import Lanes
from riskmill.api.web.pages import pages
from riskmill.api.web.replies import api
from riskmill.api.web.throttle import Throttle
from riskmill.core.methods import settings_text
from riskmill.core.report import html
from riskmill.core.result.languages import NAMES
from riskmill.core.tables.limits import MOST_BYTES
from riskmill.tracking import database
from riskmill.tracking.config import Config
from riskmill.tracking.store import Store
from riskmill.workers.broker import Broker

THREADS_FOR_PAGES = 24


def create_app(config: Config) -> Flask:
    """Build the application, bringing the database up to date."""
    app = OpenAPI(
        __name__,
        info={"title": "riskmill", "version": version("riskmill")},
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        openapi_extensions={"security": [{"token": []}]},
        validation_error_callback=problems.refuse_request,
        doc_prefix="/api/docs",
    )
    app.openapi_version = "3.1.0"
    token = config.ensure_token()
    key = hashlib.sha256(f"session:{token}".encode()).hexdigest()
    own = [urlsplit(address).netloc for address in (config.address, config.local_address)]
    hosts = ["localhost", "127.0.0.1", "[::1]", *own, *config.trusted_hosts.split(",")]
    app.config.update(
        BOOTSTRAP_SERVE_LOCAL=True,
        MAX_CONTENT_LENGTH=MOST_BYTES + 2**20,
        MAX_FORM_MEMORY_SIZE=16 * 2**20,
        MAX_FORM_PARTS=20_000,
        SECRET_KEY=key,
        SESSION_COOKIE_NAME=f"riskmill-{config.port}",  # Browsers share cookies between a host's ports.
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=config.address.startswith("https:"),
        SWAGGER_CONFIG={"layout": "BaseLayout", "validatorUrl": None},
        THROTTLE=Throttle(),
        TOKEN=token,
        TRUSTED_HOSTS=[host.strip() for host in hosts if host.strip()],
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    engine = database.connect(config.database)
    database.prepare(engine)
    app.extensions["riskmill"] = Service(Store(engine), Broker(config), config)
    app.add_template_filter(html.cell)
    app.add_template_filter(settings_text.typed)
    app.add_template_filter(partial(urlencode, doseq=True), "query")
    app.jinja_env.globals |= html.WORDING | {"languages": NAMES}
    app.jinja_env.finalize = html.in_words
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    Bootstrap5(app)
    language.register(app)
    auth.csrf.init_app(app)
    problems.register(app)
    for views in ("v1", "operations", "pages.start", "pages.lists", "pages.jobs", "pages.results", "pages.mlflow"):
        import_module(f"riskmill.api.web.{views}")  # Each adds its routes to a blueprint.
    app.register_api(api)
    for blueprint in (auth.blueprint, pages, mlflow_proxy.blueprint):
        app.register_blueprint(blueprint)
    app.add_url_rule("/openapi.json", "openapi_document", lambda: app.api_doc)
    Lanes(app)
    app.before_request(limits.check_json)
    app.after_request(_guard_browser)
    return app


def _guard_browser(response: Response) -> Response:
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    response.headers.setdefault("X-Frame-Options", "SAMEORIGIN")
    response.headers.setdefault("Referrer-Policy", "same-origin")
    return response


def _behind(proxy: str | None) -> dict[str, Any]:
    """Return waitress's settings for believing what a proxy says of the client's address and of TLS."""
    return {"trusted_proxy": proxy, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"} if proxy else {}


def serve(config: Config) -> None:
    """Serve until stopped."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    sys.setswitchinterval(0.001)  # A page needs many short turns, and gets them sooner beside a busy thread.
    app = create_app(config)
    threading.Thread(target=apart.start, daemon=True).start()
    waitress.serve(
        app,
        host=config.host,
        port=config.port,
        ident="riskmill",
        threads=app.extensions["lanes"].threads + THREADS_FOR_PAGES,
        connection_limit=500,
        recv_bytes=2**18,
        **_behind(config.trusted_proxy),
    )
