"""A session's cost, step by step, from the same calls and the same pricing as its total."""

from decimal import Decimal

from loopcost.core.limits import Limits
from loopcost.core.meters import CallColumns
from loopcost.core.money import ZERO, plain
from loopcost.core.refusals import TooLarge
from loopcost.costing.bill import TOKEN_METERS, TokensByMeter
from loopcost.costing.planned.streams import charges_by_step
from loopcost.operations.estimate.schema import CostByMeter, Step
from loopcost.prices.charges import Charge, total
from loopcost.prices.tariff import Tariff
from loopcost.simulation.prompts import Prompts

_BYTES_OF_NAMES = 250


def trace(prompts: Prompts, calls: CallColumns, tariff: Tariff, whole: list[Charge], limits: Limits) -> list[Step]:
    _check_size(prompts, whole, limits)
    steps = []
    so_far = ZERO
    by_meter: dict[str, Decimal] = dict.fromkeys(TOKEN_METERS, ZERO)
    for row, charges in charges_by_step(prompts, calls, tariff):
        for charge in charges:
            by_meter[charge.meter.line] = by_meter.get(charge.meter.line, ZERO) + charge.cost
        cost, tokens = total(charges), TokensByMeter.of(charges)
        so_far += cost
        steps.append(
            Step(
                step=prompts.steps[row],
                input_tokens=tokens.prompt,
                prompt_tokens=prompts.tokens[row],
                cost=cost,
                cumulative_cost=so_far,
                tokens=tokens,
                cumulative_by_meter=CostByMeter(**by_meter),
            )
        )
    return steps


def _check_size(prompts: Prompts, whole: list[Charge], limits: Limits) -> None:
    decimals = max((len(plain(c.price).partition(".")[2]) for c in whole), default=0) + 6
    amount_bytes = len(str(int(total(whole)))) + 1 + decimals
    size = len(set(prompts.steps)) * (_BYTES_OF_NAMES + 5 * amount_bytes + 5 * len(str(max(prompts.tokens, default=0))))
    if size > limits.trace_bytes:
        detail = f"This trace could pass {limits.trace_bytes:,} bytes. Leave out include_steps, or send fewer steps."
        raise TooLarge("answer_too_large", detail, "include_steps")
