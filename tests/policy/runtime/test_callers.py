import asyncio
import threading
import time

from pilotage.policy.runtime.calling import Callers
from tests.support.policy_server import PATIENCE, soon


def spin():
    while True:
        time.sleep(0.001)


def test_more_calls_than_threads_can_run_out_of_time_and_the_next_is_still_made():
    async def flood():
        callers = Callers(2)
        late = await asyncio.gather(*(callers.call(spin, 0.02) for _ in range(10)), return_exceptions=True)
        return {type(each) for each in late}, await callers.call(lambda: "made", PATIENCE)

    assert asyncio.run(flood()) == ({TimeoutError}, "made")


def test_threads_that_cannot_be_stopped_are_known_to_be_stuck_until_they_return():
    callers, entered, freed = Callers(1), threading.Event(), threading.Event()

    async def block():
        call = asyncio.create_task(callers.call(lambda: entered.set() or freed.wait(), 0.01))
        await asyncio.sleep(0)
        assert entered.wait(PATIENCE)
        assert not callers.are_stuck
        await asyncio.gather(call, return_exceptions=True)

    asyncio.run(block())
    assert callers.are_stuck
    freed.set()
    soon(lambda: not callers.are_stuck)
