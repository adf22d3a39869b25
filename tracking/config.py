"""Where the parts of the service find each other."""

import secrets
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from riskmill.core.result.languages import Language


class Config(BaseSettings):
    """Each field may be set by a `RISKMILL_*` environment variable."""

    model_config = SettingsConfigDict(env_prefix="RISKMILL_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path("riskmill-data")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    url: str | None = None
    trusted_hosts: str = ""
    trusted_proxy: str | None = None
    token: SecretStr | None = None
    broker_url: SecretStr | None = None
    database_url: SecretStr | None = None
    mlflow_url: str | None = None
    mlflow_token: SecretStr | None = None
    language: Language | None = None
    lease_seconds: float = Field(15, ge=1)
    max_active_jobs: int = 2_000
    max_job_seconds: int = 50_000
    max_job_megabytes: int = 8_000

    @property
    def local_address(self) -> str:
        """The web server's URL on its own machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def address(self) -> str:
        """The service's URL, as its clients should use it."""
        return (self.url or self.local_address).rstrip("/")

    @property
    def database(self) -> str | Path:
        """The database's URL if one is given, and else the SQLite file in the data directory."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return self.folder() / "riskmill.db"

    @property
    def mlflow_login(self) -> tuple[str, str]:
        """What MLflow is sent. It is a password, since one in the user's ~/.mlflow would go before a bearer token."""
        return "riskmill", self.mlflow_token.get_secret_value() if self.mlflow_token else "none"

    def folder(self, *parts: str) -> Path:
        """Return a folder in the data directory, which is created private to this user."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(self.data_dir.iterdir()):
            self.data_dir.chmod(0o700)
        folder = self.data_dir.resolve().joinpath(*parts)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def known_token(self) -> str | None:
        """Return the token that was given, or else the one kept in the data directory."""
        if self.token:
            return self.token.get_secret_value()
        kept = self.data_dir / "token"
        return kept.read_text().strip() if kept.exists() else None

    def ensure_token(self) -> str:
        """Return the token, generating and keeping one on first use."""
        if not (token := self.known_token()):
            token, kept = secrets.token_urlsafe(32), self.folder() / "token"
            kept.touch(mode=0o600)
            kept.write_text(token)
        return token
