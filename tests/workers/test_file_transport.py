from concurrent.futures import ThreadPoolExecutor

from riskmill.tracking.config import Config
from riskmill.workers.broker import QUEUE, Broker


def drain(config):
    with Broker(config).app.connection_for_read() as connection:
        taken = iter(lambda: connection.default_channel.basic_get(QUEUE, no_ack=True), None)
        return [message.decode()[0][0] for message in taken]


def test_each_message_reaches_one_reader_whole_and_in_order(tmp_path):
    config = Config(data_dir=tmp_path)
    broker = Broker(config)
    for number in range(300):
        broker.publish(f"{number:03}")
    with ThreadPoolExecutor(6) as pool:
        by_reader = [[int(job_id) for job_id in taken] for taken in pool.map(drain, [config] * 6)]
    assert sorted(number for taken in by_reader for number in taken) == list(range(300))
    assert all(taken == sorted(taken) for taken in by_reader)
    assert list(config.folder("queue").iterdir()) == []


def test_what_a_crash_leaves_neither_breaks_a_reader_nor_goes_on_counting(tmp_path):
    config = Config(data_dir=tmp_path)
    (config.folder("queue") / f"0_0_empty.{QUEUE}.msg").touch()
    (config.folder("queue") / "0_0_unfinished.draft").write_text("{")
    Broker(config).publish("job")
    assert drain(config) == ["job"]
    assert Broker(config).length() == 0
