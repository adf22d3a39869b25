"""How the service answers under load, cancels and refuses (wall time)."""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from servers import Stack, eventually
from timing import header, row, wall

OFF = {"folds": 0}


def write_table(path, rows, width):
    X = np.random.default_rng(0).normal(size=(rows, width))
    pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] + X[:, 1] * X[:, 2]).round(4).to_csv(path, index=False)
    return path


def upload_from_another_process(stack, path):
    """Sending so much from this one would slow the requests that are being timed."""
    token = f"Authorization: Bearer {stack.token}"
    subprocess.run(
        ["curl", "-fsS", "-H", token, "-F", f"file=@{path}", f"{stack.url}/api/v1/datasets"],
        check=True,
        capture_output=True,
    )


def under_load(stack, folder):
    client = stack.client
    small = client.upload(write_table(folder / "small.csv", 1_000, 12))["id"]
    job = client.wait(client.submit("rs-lssvm", small, target="y", validation=OFF)["id"])["id"]
    to_score = write_table(folder / "score.csv", 20_000, 12)
    large = write_table(folder / "large.csv", 2_500_000, 12)
    records = pd.read_csv(to_score, nrows=10_000).to_dict("records")
    loads = {
        "12 files of 20,000 rows scored": (12, lambda _: client.score(job, to_score)),
        "12 requests of 10,000 JSON rows": (12, lambda _: client.predict(job, records)),
        "30 uploads of 1,000 rows, 10 times": (30, lambda _: [client.upload(folder / "small.csv") for _ in range(10)]),
        "6 uploads of 240 MB": (6, lambda _: upload_from_another_process(stack, large)),
    }
    paths = ["/healthz", "/", "/jobs", f"/jobs/{job}"]
    for path in paths:
        stack.http.get(path)
    header("load, all at once", "its time, s", *(f"slowest {path.replace(job, 'ID')}, s" for path in paths))
    for name, (count, request) in loads.items():
        slowest, started = dict.fromkeys(paths, 0.0), time.perf_counter()
        with ThreadPoolExecutor(count) as pool:
            requests = [pool.submit(request, number) for number in range(count)]
            while not all(each.done() for each in requests):
                for path in paths:
                    seconds, _ = wall(lambda path=path: stack.http.get(path).raise_for_status())
                    slowest[path] = max(slowest[path], seconds)
                time.sleep(0.1)
        for each in requests:
            each.result()
        row(name, time.perf_counter() - started, *slowest.values())


def refusals(stack, folder):
    files = {
        "JSON": (b"[", b'{"a":1.2345,"b":2.3456,"c":3.4567,"d":4},', 6_000_000),
        "CSV": (b"a,b\n", b"1.25," * 7 + b"1\n", 6_500_000),
    }
    header("file with too many rows", "MB", "refused over HTTP in, s", "the web server grew by, MB")
    web = stack.part("serve")
    for name, (head, line, rows) in files.items():
        (folder / "huge").write_bytes(head + line * rows)
        before, peak = web.memory_info().rss, 0
        with (folder / "huge").open("rb") as file, ThreadPoolExecutor(1) as pool:
            sending = pool.submit(wall, lambda file=file: stack.http.post("/api/v1/datasets", files={"file": file}))
            while not sending.done():
                peak = max(peak, web.memory_info().rss)
                time.sleep(0.01)
        seconds, reply = sending.result()
        assert "the limit is" in reply.json()["detail"]
        row(name, len(line) * rows // 10**6, seconds, (peak - before) // 10**6)


def cancelling(stack, folder):
    client = stack.client
    table = client.upload(write_table(folder / "exact.csv", 2_500, 12))["id"]
    job = client.submit("rs-lssvm", table, target="y", params={"Cs": list(range(1, 101))})["id"]
    eventually(lambda: client.job(job)["progress"] > 0.02)
    cancelled, _ = wall(lambda: client.cancel(job))
    freed, _ = wall(lambda: eventually(lambda: not computing(stack)))
    print(f"\nCancelling freed both workers, inside their units, in {cancelled + freed:.2f} s.")


def computing(stack):
    with suppress(psutil.NoSuchProcess):
        return any(each.status() == psutil.STATUS_RUNNING for each in stack.part("worker").children(recursive=True))
    return True


def flood(stack, folder):
    client, table = stack.client, stack.client.upload(folder / "small.csv")["id"]
    long = client.submit("brb", table, target="y", params={"connective": "or", "effort": 600}, validation=OFF)["id"]
    eventually(lambda: client.job(long)["cpu_seconds"] > 4)
    before = client.job(long)["cpu_seconds"]
    small = [client.submit("pca-ann", table, target="y", validation=OFF)["id"] for _ in range(300)]
    on_small = sum(client.wait(job)["cpu_seconds"] for job in small)
    on_long = client.cancel(long)["cpu_seconds"] - before
    print(f"\nWhile 300 small jobs drained, a long one had {on_long / (on_long + on_small):.0%} of the CPU time.")


def main():
    with tempfile.TemporaryDirectory() as folder, Stack(folder) as stack:
        stack.finished_run(stack.client.example("spa")["id"])
        for part in (under_load, refusals, cancelling, flood):
            part(stack, Path(folder))
