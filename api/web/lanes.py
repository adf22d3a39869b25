"""Requests that read or score take turns, so that they can never occupy all of the server's threads."""

import os
import threading

from flask import Flask, g, request
from werkzeug.exceptions import TooManyRequests

from riskmill.api.apart import SMALL_BYTES
from riskmill.core.result.messages import say

MOST_WAITING = 32
_WORK_ON_THE_BODY = {
    "api.upload",
    "api.predict",
    "api.score",
    "api.review",
    "pages.review",
    "api.score_with_file",
    "pages.upload",
    "pages.what_if",
}
_WORK_ON_A_TABLE = {"api.reread", "api.predictions", "api.workbook"}
_CHECKING_A_JOB = {"api.submit", "api.example", "pages.example", "pages.table", "pages.new_job"}


class Lane:
    """Lets a few requests run and some more wait, and refuses the rest."""

    def __init__(self, at_once: int) -> None:
        self.threads = at_once + MOST_WAITING
        self._running, self._admitted = threading.Semaphore(at_once), threading.Semaphore(self.threads)

    def enter(self) -> None:
        if not self._admitted.acquire(blocking=False):
            raise TooManyRequests(say("Too many uploads and scorings are waiting. Try again shortly."), retry_after=10)
        self._running.acquire()

    def leave(self) -> None:
        self._running.release()
        self._admitted.release()


class Lanes:
    """Bulky work, quick work and submissions each have a lane, so that none waits behind another."""

    def __init__(self, app: Flask) -> None:
        self.bulky, self.quick, self.submissions = Lane(min(os.cpu_count() or 1, 4)), Lane(2), Lane(2)
        self.threads = self.bulky.threads + self.quick.threads + self.submissions.threads
        app.before_request(self._enter)
        app.teardown_request(self._leave)
        app.extensions["lanes"] = self

    def _lane(self) -> Lane | None:
        if request.endpoint in _WORK_ON_A_TABLE:
            return self.bulky
        if request.endpoint == "api.word_report":
            return self.quick
        if request.method != "POST":
            return None
        if request.endpoint in _WORK_ON_THE_BODY:
            return self.bulky if (request.content_length or 0) > SMALL_BYTES else self.quick
        return self.submissions if request.endpoint in _CHECKING_A_JOB else None

    def _enter(self) -> None:
        if lane := self._lane():
            lane.enter()
            g.lane = lane

    def _leave(self, _: BaseException | None) -> None:
        if lane := g.pop("lane", None):
            lane.leave()
