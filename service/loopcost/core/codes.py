"""The registry of every warning and refusal code, each with its meaning.

Codes are public: once released, one is never renamed or removed. The OpenAPI file and docs/codes.md are
written from this registry, and a warning or a refusal cannot be made with a code that it lacks.
"""

ABOUT_WARNINGS = "A warning comes with an answer, in `warnings`. It says how far the figures can be trusted."
ABOUT_REFUSALS = (
    "A refusal comes in place of an answer. Its `detail` says what to change, and its `field` says where. "
    "Some come only from the command line."
)
ABOUT_CODES = (
    "Each warning and refusal has a `code` for programs. A code is never renamed or removed, but a later release "
    "may add one, so treat an unknown code as you would any other of its kind."
)

WARNINGS_BY_TOPIC = {
    "Requests and billing": {
        "context_window_exceeded": (
            "A prompt is larger than the model takes. `step` is the first such step. Stated steps are priced as if "
            "they fitted, and a session of a range ends before it."
        ),
        "context_window_unknown": "A prompt is over 128,000 tokens, and the model lists no context window.",
        "max_output_exceeded": "A reply is longer than the model can write.",
        "cache_not_modelled": "The model has a cache price, and the request does not use a cache.",
        "no_cache_price": "The model lists no price for cache reads, so they are priced as input.",
        "no_cache_write_price": "The model charges for cache writes and lists no rate, so they are priced as input.",
        "cache_rules_assumed": "The seller does not publish all of its cache rules. The message says what was assumed.",
        "regional_surcharge_unknown": "The calls stay in a fixed region. No surcharge is known, so none is added.",
        "discount_not_applied": "A discount is given for the model's maker, and another seller's listing was priced.",
        "pin_overridden": "A scenario of a diff pins another day or table than the one that both are priced on.",
        "growth_below_output": "A step adds less to the history than its reply and its reasoning.",
        "pause_ignored": "A pause comes after the session's last step.",
        "compacts_every_step": "The trigger is so low that the history is summarised before every step.",
        "equal_token_counts": (
            "Models are compared on the same work, though they need different numbers of tokens for it."
        ),
    },
    "Models": {
        "deprecated_model": "The seller is retiring the model.",
        "retired_model": "The model has been shut down. It is priced at its last listed rates.",
        "rerouted_model": "Another model now answers to this name, and its rates are the ones billed.",
        "price_change_ahead": "The model's price changes within 31 days of the day that was priced.",
        "seller_price_assumed": (
            "The seller lists no price for the model, or is not known, so the maker's price stands in."
        ),
        "cache_price_disputed": "Sources disagree on the price of a cache of this lifetime. The higher one is taken.",
        "facts_missing": "The price table has no retirement dates or abilities yet, so a ranking cannot go by them.",
        "seller_not_in_table": "`LOOPCOST_PROVIDERS` names a seller that the price table does not have.",
        "discount_unused": "A discount names a seller that nothing in the answer is bought from.",
        "illustrative_prices": "The model's rates are an example, and not a quote.",
        "price_caveat": "The model has a charge that is not counted.",
        "time_of_day_prices": "The model has other rates at some hours. Give `at` an instant to price them.",
        "service_tier_assumed": (
            "The service tier's rates are listed only from a later day, and are assumed to have held before."
        ),
    },
    "Budgets": {
        "budget_too_small": "The budget does not cover even one.",
        "limit_reached": "The budget buys more than the service can price. `value` is the limit, not the answer.",
        "preset_not_measured": "The preset's tasks were not run on this family of models, so its figures are inferred.",
        "budget_counts_median": "No answer has it: `value` counts sessions at their expected cost.",
        "range_exceeds_window": (
            "Some sessions of the range would outgrow the model's window. They are priced up to there, or for a "
            "reference, as if they fitted."
        ),
        "same_steps_assumed": "Some sessions end early, so advice prices each option for no more steps than they run.",
        "sessions_capped": "`max_steps` or `max_cost` stops some sessions before their task is done.",
        "volume_multiplies_mix": "`per_day` or `per_month` counts runs of the whole mix, and not single sessions.",
    },
    "Logs": {
        "unpriced_model": "A model, a service tier or a meter has no price. Calls that are left out are in `unpriced`.",
        "unreadable_lines": (
            "Some lines are cut or malformed, or hold counts in an unknown shape. The first few are named."
        ),
        "files_passed_over": "Files that may hold costs were not read, or not to their end. The first few are named.",
        "missing_counts": "Some calls' counts are not in the logs: a reply, a subagent, a span or a page is missing.",
        "unknown_counts": (
            "Some calls have a count that is not known, an unexplained total, or no count of their cache."
        ),
        "placeholder_output": (
            "A fifth or more of a session's replies were logged as they began, with too little output."
        ),
        "unfinished_counts": "A few replies were logged as they began, before their output was counted.",
        "compaction_not_logged": "A session was compacted, and the call that wrote the summary is not in the log.",
        "missing_output": "Some calls have no output count, so only their prompts are priced.",
        "media_tokens": "Some calls have audio, image or video tokens. They are priced as text, and may cost more.",
        "tool_fees": "Some calls used a hosted tool, such as file search or grounding, whose fee is not counted.",
        "long_cache_writes": "Some calls wrote to a 12-hour cache that has no listed rate. The usual rate is used.",
        "summed_calls": "Some records sum many calls, and are priced at the least that they can have cost.",
        "regional_pricing": "Some calls ran in a named region, which may cost more than the list price.",
        "reported_cost_higher": "The log's own cost is over 1% higher than that of its calls at list prices.",
        "reported_cost_lower": "The log's own cost is over 1% lower than that of its calls at list prices.",
        "refusal_may_be_free": (
            "A refusal came before any output, and the log does not say whether it was a billed kind."
        ),
        "may_count_twice": "A span or an export is priced, and may repeat other records that are priced too.",
        "undated_calls": "Some calls have no time, and are priced at today's rates.",
        "undated_calls_left_out": "A period was asked for, and calls with no time are left out of it.",
        "unused_map": "A name in `map` is in none of the calls.",
    },
    "Replays and forecasts": {
        "cache_hits_assumed": "An option of the advice turns a cache on, and takes every reusable token as a hit.",
        "advice_on_a_mix": (
            "A mix from `calibrate` evens out the steps, so advice on the logs themselves is more exact."
        ),
        "rates_changed": "The logged calls ran at other rates than those of the day that a replay is priced on.",
        "shared_prefix_assumed": (
            "A replay caches or cuts a history, and the logs do not show that their calls form one."
        ),
        "sums_unchanged": (
            "Some records sum many calls and show no history, so a replay keeps their cache and strategy."
        ),
        "replies_cut": "A replay trims or masks a history in which it cannot tell some replies from tool output.",
        "tier_not_kept": "Calls on another service tier or in a fixed region are moved to a model's standard rates.",
        "not_in_scenario": "The logs hold something that a calibrated scenario leaves out, such as a service tier.",
        "few_sessions": "The logs hold fewer than 10 sessions, which is too few to trust a forecast or its range.",
        "few_days": "The logs cover fewer than 14 days, so their pace may not be that of a longer period.",
        "quiet_days": "The logs have no calls for more than 14 days in a row, and those days slow their pace.",
        "unnamed_users": "Some logs name their users and others do not, so a person's pace may be too high.",
        "users_assumed_alike": "A forecast is for more people than were logged, and takes the others to cost the same.",
    },
    "Price tables": {
        "stale_prices": "The store could not be checked for newer prices, so the last good ones are served.",
        "bundled_prices": "Nothing is published in the store yet, so the table that came with the package is served.",
    },
}

REFUSALS_BY_TOPIC = {
    "Requests and billing": {
        "invalid_json": "The body is not one JSON object.",
        "invalid_file": "A file is not text, or not in the format that the command takes.",
        "invalid_field": "A field has the wrong type, or is out of range.",
        "unknown_field": "The request has a field that does not exist.",
        "missing_field": "A required field is left out.",
        "invalid_setting": "A `LOOPCOST_` environment variable is wrong.",
        "too_many_updates": "A status line would update more than 100,000 times.",
        "incomplete_body": "The connection closed before the body ended.",
        "too_large": "The body or the file is larger than the limit.",
        "too_much_work": "The request needs more simulated calls than the limit.",
        "answer_too_large": "With its trace, the answer would be too large to send.",
        "cache_lifetime_not_offered": "The model has no price for a cache of that lifetime.",
        "not_found": "There is no such route.",
        "method_not_allowed": "The route does not take that method.",
        "internal_error": "The service failed. Report it with the response's `x-request-id`.",
    },
    "Models": {
        "unknown_model": "No model has that name. `suggestions` lists the nearest ones.",
        "unknown_provider": "No seller has that name.",
        "service_tier_not_offered": "The model has no price on that service tier.",
        "no_price_on_date": "The model has no price on that day.",
        "missing_price": "The model lists no rate for something that the calls use.",
    },
    "Logs": {
        "ambiguous_format": "A record could be in two formats that count tokens differently. Give the format.",
        "invalid_log": "A file cannot be read as a log.",
        "no_calls": "The logs hold no calls, or none in the period.",
    },
    "Replays and forecasts": {
        "no_dated_calls": "A forecast of a period needs the logs' pace, and no priced call has a time.",
    },
    "Price tables": {
        "unknown_price_table": "No price table has that version.",
        "prices_unavailable": "The price table cannot be read now.",
        "no_earlier_version": "There is no earlier table to roll back to.",
        "unknown_source": "There is no price list of that name.",
        "missing_package": "The package that holds the price list is not installed.",
        "feed_unavailable": "The price list could not be fetched.",
        "invalid_feed": "The file is not that kind of price list.",
        "empty_feed": "The price list has no model with a price.",
        "implausible_feed": "A part of the price list looks broken, so it keeps its old prices. The rest goes through.",
        "feed_stalled": "The price list answers, but none of its prices has changed for two weeks.",
        "facts_not_updated": "The refresh published its prices, but the facts about models are still the old ones.",
        "refresh_paused": "A rollback has paused the daily refresh, until a person imports its price list.",
    },
    "Rate cards": {
        "invalid_card": "A rate card is unreadable, contradicts itself or looks wrong. The message names the row.",
        "unknown_card": "No published rate card has that name.",
    },
}

WARNINGS = {code: meaning for topic in WARNINGS_BY_TOPIC.values() for code, meaning in topic.items()}
REFUSALS = {code: meaning for topic in REFUSALS_BY_TOPIC.values() for code, meaning in topic.items()}
