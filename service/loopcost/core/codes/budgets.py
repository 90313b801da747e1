"""Codes about presets, ranges, volumes and budgets."""

WARNINGS = {
    "budget_too_small": "The budget does not cover even one.",
    "limit_reached": "The budget buys more than the service can price. `value` is the limit, not the answer.",
    "preset_not_measured": "The preset's tasks were not run on this family of models, so its figures are inferred.",
    "budget_counts_median": "No answer has it: `value` counts sessions at their expected cost.",
    "range_exceeds_window": "Some sessions of the range would outgrow the model's window. They are priced up to there.",
    "same_steps_assumed": "Some sessions end early, so advice prices each option for no more steps than they run.",
    "sessions_capped": "`max_steps` or `max_cost` stops some sessions before their task is done.",
    "volume_multiplies_mix": "`per_day` or `per_month` counts runs of the whole mix, and not single sessions.",
}

REFUSALS: dict[str, str] = {}
