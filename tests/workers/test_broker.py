import ssl

import pytest

from riskmill.core import InputError
from riskmill.tracking.config import Config
from riskmill.workers.broker import Broker


def test_a_urls_options_reach_the_connection_and_the_server_is_still_checked():
    url = "rediss://:secret@127.0.0.1:1/0?ssl_certfile=a.crt&ssl_keyfile=a.key&ssl_cert_reqs=none&socket_timeout=9&db=4"
    connection = Broker(Config(broker_url=url)).app.connection_for_write()
    checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    assert connection.ssl == {"ssl_certfile": "a.crt", "ssl_keyfile": "a.key", **checked}
    assert (connection.transport_options["socket_timeout"], connection.virtual_host) == (9, "4")


@pytest.mark.parametrize(("option", "words"), [("socket_timeot=1", "Did you mean"), ("db=first", "is wrong")])
def test_a_wrong_option_is_refused(option, words):
    with pytest.raises(InputError, match=words):
        Broker(Config(broker_url=f"redis://127.0.0.1:1/0?{option}"))
