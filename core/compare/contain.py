"""Running a plan so that its failure is an answer, and its CPU time is known."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from riskmill.core.errors import plain_interruptions, reason_for
from riskmill.core.plans import Plan, Unit

T = TypeVar("T")


@dataclass(frozen=True)
class Contained(Generic[T]):
    value: T | None
    error: str | None
    cpu_seconds: float


def contained(plan: Plan[T]) -> Plan[Contained[T]]:
    """Run a plan, turning an exception in it or in any of its units into its result. An interruption passes."""
    outputs, seconds = None, 0.0
    while True:
        try:
            with plain_interruptions():
                current = plan.send(outputs)
        except StopIteration as end:
            return Contained(end.value, None, seconds)
        except Exception as error:
            return Contained(None, reason_for(error), seconds)
        reports = yield replace(current, units=[partial(_attempt, unit) for unit in current.units])
        seconds += sum(report["seconds"] for report in reports)
        if errors := [report["error"] for report in reports if "error" in report]:
            return Contained(None, errors[0], seconds)
        outputs = [report["output"] for report in reports]


def _attempt(unit: Unit) -> dict[str, Any]:
    started = time.thread_time()
    try:
        with plain_interruptions():
            report = {"output": unit()}
    except Exception as error:
        report = {"error": reason_for(error)}
    return report | {"seconds": time.thread_time() - started}
