"""The child: it answers one line of JSON with another. Each module runs in a fork, so none can harm the next."""

import multiprocessing
import os
import resource
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import orjson

from pilotage.policy.child.trial import Subject, Trial
from pilotage.policy.kinds import PolicyError, find_kind
from pilotage.policy.module import load_module

MAX_MEMORY = 2 * 2**30

_forking = multiprocessing.get_context("fork")


def main() -> None:
    # What a module prints or reads must not mix with the conversation.
    with (
        os.fdopen(os.dup(0), "rb") as questions,
        os.fdopen(os.dup(1), "wb") as answers,
        Path(os.devnull).open("r+") as nothing,
    ):
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
        find_kind("Pod", None, "")  # Reads the table of kinds once, for every fork.
        for line in questions:
            answers.write(orjson.dumps(_answer(orjson.loads(line))) + b"\n")
            answers.flush()


def _answer(question: dict[str, Any]) -> list[dict[str, Any]]:
    """Each module gets the objects as the one before has left them."""
    subjects = {index: Subject(*each) for index, *each in question["subjects"]}
    answers = []
    for job in question["modules"]:
        answers.append(answer := _in_fork(question["stage"], job, subjects, question["seconds"]))
        for index, manifest in answer.get("objects", ()):
            subjects[index] = subjects[index]._replace(manifest=manifest)
    return answers


def _in_fork(stage: str, job: dict[str, Any], subjects: dict[int, Subject], seconds: float) -> dict[str, Any]:
    ours, theirs = _forking.Pipe(duplex=False)
    fork = _forking.Process(target=_work, args=(stage, job, subjects, theirs))
    fork.start()
    theirs.close()
    try:
        if ours.poll(seconds):
            return dict(orjson.loads(ours.recv_bytes()))
        return {"failure": f"The module ran out of time after {seconds:g} s."}
    except (EOFError, OSError):
        return {"failure": "The module ended its process, or ran out of memory."}
    finally:
        fork.kill()
        fork.join()
        ours.close()


def _work(stage: str, job: dict[str, Any], subjects: dict[int, Subject], pipe: Connection) -> None:
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    try:
        module = load_module(Path(job["path"]))
    except PolicyError as error:
        answer: dict[str, Any] = {"failure": str(error)}
    else:
        if stage == "describe":
            from pilotage.policy.description import Description  # Too slow to import for every plan.

            answer = {"description": Description.of(module).model_dump(mode="json")}
        else:
            answer = Trial(module, job["capabilities"]).run(stage, {index: subjects[index] for index in job["indices"]})
    pipe.send_bytes(orjson.dumps(answer))


if __name__ == "__main__":
    main()
