"""Applying an approved plan, in turns.

In a turn, a worker takes the cluster's lease, does all that can be done without waiting, and gives the lease back.
All progress is in the database, so the next turn can be any worker's, whatever became of the last.
"""

from apps.plans.applying.turn import take_turn

__all__ = ["take_turn"]
