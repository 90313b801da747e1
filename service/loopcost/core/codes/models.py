"""Codes about models, their names and their prices."""

WARNINGS = {
    "deprecated_model": "The seller is retiring the model.",
    "retired_model": "The model has been shut down. It is priced at its last listed rates.",
    "rerouted_model": "Another model now answers to this name, and its rates are the ones billed.",
    "price_change_ahead": "The model's price changes within 31 days of the day that was priced.",
    "seller_price_assumed": "The seller lists no price for the model, or is not known, so the maker's price stands in.",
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
}

REFUSALS = {
    "unknown_model": "No model has that name. `suggestions` lists the nearest ones.",
    "unknown_provider": "No seller has that name.",
    "service_tier_not_offered": "The model has no price on that service tier.",
    "no_price_on_date": "The model has no price on that day.",
    "missing_price": "The model lists no rate for something that the calls use.",
}
