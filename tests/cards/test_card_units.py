import pytest

from loopcost.cards.reading import lay_cards
from loopcost.cards.units import other_currency_or_unit
from loopcost.core.refusals import Invalid
from loopcost.prices.catalog import bundled_catalog
from tests.support.scenarios import CARD_HEADER, PRICES, card

TOML = 'provider = "acme"\n[[models]]\nmodel = "fast"\ninput_per_mtok = 1\noutput_per_mtok = 2\n'


def lay(data, name="acme.csv", force=False):
    return lay_cards(bundled_catalog(), {name: data}, today=PRICES.today, force=force)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Acme prices in CAD per million tokens", "CAD"),
        ("Acme prices in cents per 100K tokens", "cents"),
        ("# All prices in EUR per 1K tokens", "EUR"),
        ("Price list CAD", "CAD"),
        ("CAD prices", "CAD"),
        ("Acme (MAD)", "MAD"),
        ("Prices in PEN effective today", "PEN"),
        ("All prices in ALL.", "ALL"),
        ("Currency: TOP", "TOP"),
        ("TRY", "TRY"),
        ("TL", "TL"),
        ("Fiyatlar TRY cinsindendir", "TRY"),
        ("Fiyatlar TL'dir", "TL"),
        ("Türk Lirası", "Türk Lirası"),
        ("prices in chf", "chf"),
        ("prices in cad per million tokens", "cad"),
        ("Canadian dollars", "Canadian dollars"),
        ("Preise in Schweizer Franken", "Schweizer Franken"),
        ("Prix en euros", "euros"),
        ("Euro price list", "Euro"),
        ("Prices in yen", "yen"),
        ("Prices in won", "won"),
        ("in US cents", "cents"),
        ("Prices in credits", "credits"),
        ("was 20 zł", "zł"),
        ("人民币价格", "人民币"),
        ("₹ per million", "₹"),
        ("CA$ per million", "CA$"),
        ("USD per 100K tokens", "per 100K tokens"),
        ("$/1k", "/1k"),
        ("USD/K", "/K"),
        ("per 1K in USD", "per 1K"),
        ("per thousand input tokens", "per thousand input tokens"),
        ("Preise pro 1.000 Token", "pro 1.000 Token"),
        ("USD per token", "per token"),
        ("per billion tokens", "per billion tokens"),
        ("per 10M tokens", "per 10M tokens"),
        ("per 1M characters", "per 1M characters"),
        ("Prices for 1,000 tokens", "1,000 tokens"),
        ("1K tokens", "1K tokens"),
        ("1.000 token başına", "1.000 token"),
    ],
)
def test_another_currency_or_unit_is_found(text, words):
    assert other_currency_or_unit(text) == words


@pytest.mark.parametrize(
    "text",
    [
        "Prices in US dollars per million tokens",
        "USD per 1M tokens, US$ per 1,000,000 tokens, $/MTok, per 1 000 000 tokens, pro 1 Mio. Token",
        "ALL PRICES IN USD",
        "ALL",
        "TOP 10 models, at the lowest price of ALL",
        "Prices hold in ALL regions",
        "TRY it at no cost",
        "Free to try",
        "Our MAD PEN CUP winner",
        "Low cost CAD assistant",
        "Good at PHP 8.2, and written in PHP",
        "Best price on AMD",
        "Real prices, billed in real time",
        "Mark",
        "Gold",
        "Like GPT-5.6 Sol",
        "Trained on Euro languages",
        "TL;DR: cheap",
        "Fees are per 1,000 requests, or per thousand web searches",
        "10K tokens per minute",
        "20 ms per token",
        "Billed per token, and quoted per million",
        "8K/100K, w/ 128K context",
        "Scores 95/100 in <b>A/B</b> tests",
        "Updated 12/10/2026",
    ],
)
def test_innocent_text_is_not_refused(text):
    assert other_currency_or_unit(text) is None


def test_no_name_in_the_catalog_is_taken_for_a_currency():
    names = {name for model in bundled_catalog().models for name in (model.provider, model.title) if name}
    assert [name for name in names if other_currency_or_unit(name, is_name=True)] == []


@pytest.mark.parametrize(
    ("name", "data", "place"),
    [
        ("acme.csv", b"Acme prices in CAD per million tokens\n" + card("a,m,1,1"), "row 1"),
        ("acme.csv", b"Prices in,CAD\n" + card("a,m,1,1"), "row 1"),
        ("acme.csv", b"Acme,TRY,2026\n" + card("a,m,1,1"), "row 1"),
        ("acme.csv", b"Prices per 1,000 tokens\n" + card("a,m,1,1"), "row 1"),
        ("acme.csv", card(",,$/1K,$/1K", "a,m,1,1"), "row 2"),
        ("acme.csv", card("a,m,1,1", "# All prices in EUR per 1K tokens"), "row 3"),
        ("acme.csv", card("a,m,1,1", "All prices are in euros, before tax"), "row 3"),
        ("acme.csv", card("a,m,1,1,TL", header=f"{CARD_HEADER},para_birimi"), "row 2, column 'para_birimi'"),
        ("acme.csv", card("a,m,1,1,", header=f"{CARD_HEADER},in_GBP"), "row 1, column 'in_GBP'"),
        ("acme.csv", card("a,m,1,1,Fast (EUR)", header=f"{CARD_HEADER},title"), "row 2, column title"),
        ("acme.csv", card("a,m (per 1K tokens),1,1"), "row 2, column model"),
        ("acme.toml", f"{TOML}# in CHF".encode(), "line 6"),
        ("acme.toml", f'title = "Prices in CHF"\n{TOML}'.encode(), "top"),
        ("acme.toml", f'{TOML}[about]\npaid = "TRY"'.encode(), "top"),
        ("acme.toml", f'{TOML}note = "in CHF"'.encode(), r"row 1 of \[\[models\]\], column 'note'"),
    ],
)
def test_it_is_refused_wherever_it_stands_and_cannot_be_forced(name, data, place):
    with pytest.raises(Invalid, match=f"^{name}, {place}: it says '.*US dollars per million tokens"):
        lay(data, name, force=True)


def test_a_model_may_be_named_like_a_currency():
    rows = ("top,yuan,1,1,Yuan", "cup,NPR-4B,1,1,CAD Coder", "pen,euro-llm,1,1,TRY")
    assert len(lay(card(*rows, header=f"{CARD_HEADER},title")).table.cards[0].models) == 3


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", card("a,m,0.0000025,0.00001"), r"input_per_mtok: no seller charges \$0.0000025 a million"),
        ("a.csv", card("a,m,3,15000"), r"output_per_mtok: no seller charges \$15000"),
        ("a.csv", card("a,m,3,15,0.005", header=f"{CARD_HEADER},requests_per_thousand"), r"\$0.005 a thousand"),
        ("a.csv", card("openai,gpt-5.4,0.0025,15"), r"the catalog has \$2.5 a million tokens, not \$0.0025"),
        ("a-eur.csv", card("a,m,1,2"), "its name says 'eur'"),
        ("a.csv", card("a,m,1,2,2027-02-01", header=f"{CARD_HEADER},effective_from"), "name the column since"),
        ("a.csv", card("a,m,1,2,01.02.2027", header=f"{CARD_HEADER},geçerlilik"), "name the column since"),
        ("a.csv", card("a,m,1,2,from 1 Feb 2027", header=f"{CARD_HEADER},notes"), "'1 Feb 2027' is not read"),
        ("a.csv", b"Prices for February 2027\n" + card("a,m,1,2"), "row 1: .* give that day in the column since"),
        ("a.toml", f"valid_from = 2027-02-01\n{TOML}".encode(), "'2027-02-01' is not read"),
    ],
)
def test_a_likely_mistake_is_refused_unless_forced(name, data, message):
    with pytest.raises(Invalid, match=f"{message}.*--force"):
        lay(data, name)
    assert lay(data, name, force=True).readings[0].doubts


@pytest.mark.parametrize(
    "data",
    [
        card("a,free,0,0", "a,cheap,0.005,0.01", "a,dear,150,600"),
        card("a,m,1,2,v1.2.30", header=f"{CARD_HEADER},version"),
        card("a,m,1,2,2026-02-01", header=f"{CARD_HEADER},effective_from"),
        card("a,m,1,2,2027-02-01", header=f"{CARD_HEADER},valid_until"),
        card("a,m,1,2", "Prices hold until 31 March 2027", "#a,m,3,4,2027-04-01"),
        b"With the prices of February 2027\n" + card("a,m,1,2,", "a,m,3,4,2027-02-15", header=f"{CARD_HEADER},since"),
    ],
)
def test_real_prices_and_harmless_days_raise_no_doubt(data):
    assert lay(data).readings[0].doubts == []
