"""Python's cycle collector, which a command that reads many objects and then ends is better without."""

import gc

import click


def pause_collector() -> None:
    """Decoded JSON has no cycles, and looking for them takes longer than decoding it."""
    gc.disable()
    click.get_current_context().call_on_close(_resume)


def _resume() -> None:
    # Unfrozen, all that was read would be searched once after all, on the way out.
    gc.freeze()
    gc.enable()
