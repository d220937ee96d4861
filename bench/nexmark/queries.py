"""What the benchmark and its test know of each query. The SQL is in qN.sql."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

FOLDER = Path(__file__).resolve().parent
SCHEMA = FOLDER / "events.fbs"

# What the checksum covers:
#   rows     every result
#   latest   the last result for each value of the first column
#   counts   the first column, as often as the second says; the channel goes by the wall clock
Check = Literal["rows", "latest", "counts"]


@dataclass(frozen=True)
class Query:
    number: int
    asks: str
    holds: str = "Nothing"
    is_bounded: bool = True  # Whether what it holds stops growing on an endless stream.
    inputs: tuple[str, ...] = ("bid",)
    check: Check = "rows"
    when: str = ""  # When dquob emits, if Flink emits updates instead.
    in_flink: bool = True

    @property
    def name(self) -> str:
        return f"q{self.number}"

    @property
    def file(self) -> Path:
        return FOLDER / f"{self.name}.sql"


SALES = ("auction", "bid")
SELLERS = ("person", "auction")
OPEN = "Each auction and its best bid, until it expires"

QUERIES = [
    Query(0, "Every bid"),
    Query(1, "Prices in euros"),
    Query(2, "Bids on a few auctions"),
    Query(3, "Local sellers", "Every person and auction that passes its filter", False, SELLERS),
    Query(4, "Mean price by category", OPEN, inputs=SALES, check="latest", when="every 10 s"),
    Query(5, "Hot auctions", "A count for each auction in each of five open windows"),
    Query(6, "Mean price by seller", "Ten prices for each seller", False, SALES, in_flink=False),
    Query(7, "Highest bids", "The best bid of the open window"),
    Query(8, "New sellers", "The people and sellers of the open window", inputs=SELLERS),
    Query(9, "Winning bids", OPEN, inputs=SALES, when="at expiry"),
    Query(10, "Bids for a log"),
    Query(11, "Sessions", "A count for each open session"),
    Query(12, "Bids by the wall clock", "A count for each bidder in the window", check="counts"),
    Query(13, "A look-up", "The fixed table", inputs=("label", "bid")),
    Query(14, "Calculations"),
    Query(15, "A day's figures", "The day's distinct bidders and auctions", when="daily"),
    Query(16, "A channel's figures", "The same, for each channel", when="daily"),
    Query(17, "An auction's figures", "A group for each auction of the day", when="daily"),
    Query(18, "Last bids", "A bid for each pair of bidder and auction", False, when="at the end"),
    Query(19, "Top ten bids", "Ten bids for each auction", False, when="at the end"),
    Query(20, "Bids with auctions", "Every bid, and the auctions of one category", False, SALES),
    Query(21, "Channel numbers"),
    Query(22, "Parts of URLs"),
]
