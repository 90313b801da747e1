"""See a logged history as the simulator does, so that it can be priced another way."""

from msgspec.structs import replace

from loopcost.logs.calls import Call
from loopcost.logs.histories import gaps
from loopcost.prices.cache_rules import HOUR
from loopcost.scenario.schema import Cache, Context
from loopcost.simulation.context import History, send
from loopcost.simulation.prompts import Prompts


def prompts_of(run: list[Call], context: Context | None = None) -> Prompts:
    first = run[0]
    grown = [0, *(call.prompt - first.prompt for call in run)]
    prompts = send(
        History(
            initial=first.prompt,
            grown=grown,
            outputs=[call.output for call in run],
            gaps=gaps(run),
            warm=first.cache_read,
        ),
        context,
    )
    # A real prompt may shrink a little, which a simulated one never does.
    tokens = [max(size, 0) for size in prompts.tokens]
    reusable = [max(min(prefix, size), 0) for prefix, size in zip(prompts.reusable, tokens, strict=True)]
    return replace(prompts, tokens=tokens, reusable=reusable)


def cache_of(calls: list[Call]) -> Cache | None:
    """How the session cached, in a form that any model can be priced with. None if it did not."""
    if not any(call.prompt > call.input for call in calls):
        return None
    if sum(call.cache_write_1h - call.cache_write for call in calls) > 0:
        return Cache(ttl_seconds=HOUR, or_nearest_ttl=True)
    return Cache()
