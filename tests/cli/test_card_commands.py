from datetime import date

import pytest
from msgspec.structs import replace

from loopcost.cards.reading import lay_cards
from loopcost.prices.catalog import Catalog
from tests.support.scenarios import CALL, CARD_HEADER, PRICES, ask, card


@pytest.fixture(params=["check", "publish"])
def run(request, cli, folder, tmp_path, monkeypatch):
    """Both commands say the same of a card. Gives what is printed, with single spaces."""
    monkeypatch.chdir(tmp_path)

    def on_card(data, *flags, name="acme.csv"):
        (tmp_path / name).write_bytes(data)
        return " ".join(cli("prices", request.param, name, *flags).output.split())

    return on_card


def test_it_shows_how_the_card_was_read(run):
    header = f"{CARD_HEADER},since,service_tier,title,context_window".replace(",", ";")
    printed = run(card("acme;fast;0,5;1,250;;;Acme Fast;128K", "acme;fast;0,25;1;15.02.2099;Batch;;", header=header))
    assert "CSV with semicolons, and its header in row 1" in printed
    assert "2 rows for 1 model, read as US dollars per million tokens, with decimal commas" in printed
    assert "2 acme:fast 0.5 / 1.25 3 acme:fast 2099-02-15 batch 0.25 / 1" in printed
    assert "acme:fast Acme Fast 128,000" in printed
    assert "Not used" not in printed


def test_it_names_every_line_row_and_column_that_it_did_not_use(run):
    header = f"{CARD_HEADER},Owner,alias,Seen"
    rows = ("acme,fast,1,2,Sales,f1,", "#acme,old,1,2", header, "Prices exclude VAT")
    printed = run(b"Acme's list\n" + card(*rows, header=header))
    for unused in (
        'row 1: "Acme\'s list"',
        "row 4: '#acme,old,1,2'",
        "row 5: 'provider,model",
        "row 6: 'Prices exclude VAT'",
        "column 'Owner': 'Sales'",
        "column 'alias': 'f1'. Did you mean aliases?",
        "column 'Seen': empty",
    ):
        assert unused in printed.partition("Not used:")[2]
    assert "1 added" in printed


def test_it_names_what_it_did_not_use_of_a_toml_card(run):
    toml = '# Draft\ntitle = "List"\n[[models]]\nprovider = "a"\nmodel = "#1"\ninput_per_mtok = 1 # agreed\n'
    printed = run(f'{toml}output_per_mtok = 2\nowner = "Sales"'.encode(), name="a.toml")
    assert "Not used: line 1: '# Draft' line 6: '# agreed' top: 'title = List' column 'owner': 'Sales'" in printed


def test_it_says_which_catalog_rates_a_row_drops_and_points_to_a_discount(run):
    dropped = run(card("anthropic,claude-sonnet-4-5,2.55,12.75")).partition("Dropped:")[2]
    for lost in ("cache_read_per_mtok 0.3", "cache_write_1h_per_mtok 6", "rates above 200,000 tokens", "batch rates"):
        assert lost in dropped
    assert "--discount anthropic=PERCENT" in dropped


def test_it_says_when_a_card_takes_away_another_cards_scheduled_price(run, cli, tmp_path):
    (tmp_path / "later.csv").write_bytes(card("a,m,1,2,", "a,m,3,4,2099-01-01", header=f"{CARD_HEADER},since"))
    cli("prices", "publish", "later.csv")
    printed = run(card("a,m,1,2"))
    assert "row 2 replaces a:m of Rate card later, and drops: the prices from 2099-01-01." in printed
    assert "--discount" not in printed


def test_it_says_what_a_row_was_taken_to_mean(run):
    rows = ("1,a,m,2,4,0.2,,", "2,a,m,1,2,,,bach", "#3,a,m,3,6,0.3,2099-01-01,", "4,a,m,2,4,0.2,,")
    printed = run(
        card(*rows, "5,a,next,0,0,,2099-01-01,", header=f"id,{CARD_HEADER},cache_read_per_mtok,since,service_tier")
    )
    for note in (
        "row 3: no other seller has the service tier 'bach'",
        "row 3: it leaves out rates that row 2 has, so cache reads cost the input rate",
        "row 3: its bach rates stay as they are when row 4 changes the base rates on 2099-01-01",
        "row 4: its # is in a remark, so it is priced",
        "row 5: it repeats the prices of row 2",
        "The card prices a:next from 2099-01-01",
        "a:next is free",
    ):
        assert note in printed


def test_an_unlikely_rate_needs_force(run, folder):
    assert "pass --force" in run(card("acme,fast,0.0000025,1"))
    assert not folder.exists()
    printed = run(card("acme,fast,0.0000025,1"), "--force")
    assert "Accepted by --force: acme.csv, row 2: no seller charges $0.0000025" in printed
    assert "are good" not in printed


def test_check_shows_every_row_of_a_long_card_as_text(cli, tmp_path):
    (tmp_path / "acme.csv").write_bytes(card(*(f"acme,{{m}}[{n}],1,2" for n in range(300))))
    assert cli("prices", "check", tmp_path / "acme.csv").stdout.count("acme:{m}[") == 300


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{title}\n{CARD_HEADER}\nacme,one,1,2\n"
            for title in ("价格(元/百万tokens)", "precios por mil tokens", "Prices in millicents", "Effective Q1 2099")
        ),
        f"{CARD_HEADER},per\nacme,one,1,2,1000\n",
        f"{CARD_HEADER},valid_from\nacme,one,1,2,49999\n",
    ],
)
def test_a_unit_or_a_start_in_other_words_is_refused(cli, tmp_path, text):
    (tmp_path / "acme.csv").write_text(text, "utf-8")
    assert cli("prices", "check", tmp_path / "acme.csv").exit_code == 1


def test_a_row_that_names_an_alias_says_which_model_it_prices(cli, tmp_path):
    (tmp_path / "acme.csv").write_text(f"{CARD_HEADER}\nopenai,gpt-5.1-codex,1,8\n")
    assert "is another name of openai:gpt-5.1" in cli("prices", "check", tmp_path / "acme.csv").stdout


def test_until_a_dated_card_starts_the_prices_have_the_catalogs_date():
    files = {"mine.csv": f"{CARD_HEADER},since\nopenai,gpt-5.1,1,8,2099-01-01\n".encode()}
    table = lay_cards(PRICES.catalog, files, today=date(2098, 6, 1)).table
    prices = replace(PRICES, catalog=Catalog(table, "v"))
    days = [
        ask("estimate", prices, model="gpt-5.1", requests=CALL, at=at)["prices"]["as_of"]
        for at in ("2098-12-31", "2099-01-01")
    ]
    assert days == [table.as_of.isoformat(), "2098-06-01"]
