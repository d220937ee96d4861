"""Writes Nexmark's people, auctions and bids, each as a file of size-prefixed FlatBuffers.

The three are one numbered stream, in which every 50 events are a person, 3 auctions and 46 bids.
Each kind has its own random numbers, so its file does not depend on which others are written.
"""

import argparse
import random
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

CYCLE = 50
AUCTIONS_IN_CYCLE = 3
FIRST_ID = 1000
CATEGORIES = range(10, 15)
LABELS = 10_000

# An event names one of the newest people or auctions, or one of the next few to come.
ACTIVE_PEOPLE = 1000
OPEN_AUCTIONS = 100
IDS_AHEAD = 10
# One of every so many people or auctions is hot until the next, and takes these shares.
HOT_EVERY = 100
HOT_SELLER_SHARE = 0.75
HOT_BIDDER_SHARE = 0.75
HOT_AUCTION_SHARE = 0.5

BIG_CHANNELS = ("Apple", "Google", "Facebook", "Baidu")  # They carry half of the bids.
SMALL_CHANNELS = 10_000

# The mean sizes to which `extra` pads the events. A bid's channel and URL are not counted.
PERSON_BYTES = 200
AUCTION_BYTES = 500
BID_BYTES = 100

STATES = ("OR", "ID", "CA", "NV", "UT", "MT")
CITIES = ("Salem", "Eugene", "Nampa", "Moscow", "Fresno", "San Diego", "Reno", "Provo", "Helena")
GIVEN_NAMES = ("Ada", "Bruno", "Chen", "Dagny", "Emeka", "Farah", "Goran", "Hana", "Ines", "Jamal")
SURNAMES = ("Adler", "Bianchi", "Costa", "Dubois", "Eriksen", "Fujita", "Garcia", "Haddad", "Iyer")

MILLISECOND = 1_000_000


class Person(NamedTuple):
    time: int
    id: int
    name: str
    email: str
    credit_card: str
    city: str
    state: str
    extra: str


class Auction(NamedTuple):
    time: int
    expires: int
    id: int
    seller: int
    category: int
    initial_bid: int
    reserve: int
    item: str
    description: str
    extra: str


class Bid(NamedTuple):
    time: int
    auction: int
    bidder: int
    price: int
    channel: str
    url: str
    extra: str


class Label(NamedTuple):
    time: int
    key: int
    value: str


Row = tuple[int | str, ...]


@dataclass(frozen=True)
class Stream:
    events: int
    seed: int = 1
    rate: float = 10_000  # Events in each second of their own time.
    start_s: int = 1_709_294_400  # 2024-03-01 12:00 UTC.

    def time_of(self, number: int) -> int:
        """In nanoseconds, but a whole millisecond."""
        return (self.start_s * 1000 + int(number * 1000 / self.rate)) * MILLISECOND


class Dice:
    """The random values of one kind of event."""

    _POOL = 1 << 16

    def __init__(self, stream: Stream, kind: str) -> None:
        source = random.Random(f"{stream.seed} {kind}")
        self.fraction = source.random
        self._letters = "".join(source.choices(ascii_lowercase, k=self._POOL))
        self._prose = "".join(source.choices(ascii_lowercase + "  ", k=self._POOL))

    def between(self, low: int, high: int) -> int:
        """Both are included."""
        return low + int(self.fraction() * (high - low + 1))

    def one_of(self, choices: tuple[str, ...]) -> str:
        return choices[self.between(0, len(choices) - 1)]

    def word(self, shortest: int, longest: int) -> str:
        return self._cut(self._letters, self.between(shortest, longest))

    def words(self, longest: int) -> str:
        return self._cut(self._prose, self.between(3, longest)).strip()

    def padding(self, mean: int) -> str:
        return self.word(mean - mean // 5, mean + mean // 5)

    def price(self) -> int:
        """Cents, from one dollar to a million, with each power of ten as likely as the others."""
        return round(10 ** (2 + 6 * self.fraction()))

    def recent(self, newest: int, count: int) -> int:
        return self.between(max(newest - count + 1, 0), newest + IDS_AHEAD)

    def _cut(self, pool: str, length: int) -> str:
        start = self.between(0, self._POOL - length)
        return pool[start : start + length]


def hot(newest: int) -> int:
    return newest - newest % HOT_EVERY


def numbers(stream: Stream, places: range) -> Iterator[tuple[int, int]]:
    """The cycle and the number of each event that has one of these places in its cycle."""
    for cycle, first in enumerate(range(0, stream.events, CYCLE)):
        for number in range(first + places.start, min(first + places.stop, stream.events)):
            yield cycle, number


def people(stream: Stream) -> Iterator[Person]:
    dice = Dice(stream, "person")
    for cycle, number in numbers(stream, range(1)):
        name = f"{dice.one_of(GIVEN_NAMES)} {dice.one_of(SURNAMES)}"
        email = f"{dice.word(3, 6)}@{dice.word(3, 4)}.example"
        card = " ".join(f"{dice.between(0, 9999):04}" for _ in range(4))
        city, state = dice.one_of(CITIES), dice.one_of(STATES)
        extra = dice.padding(PERSON_BYTES - 8 - len(name + email + card + city + state))
        yield Person(
            stream.time_of(number), FIRST_ID + cycle, name, email, card, city, state, extra
        )


def auctions(stream: Stream) -> Iterator[Auction]:
    dice = Dice(stream, "auction")
    # On average, an auction lasts until OPEN_AUCTIONS more have opened.
    longest_ms = max(1, round(2000 * OPEN_AUCTIONS * CYCLE / AUCTIONS_IN_CYCLE / stream.rate))
    for index, (cycle, number) in enumerate(numbers(stream, range(1, 1 + AUCTIONS_IN_CYCLE))):
        time = stream.time_of(number)
        is_hot = dice.fraction() < HOT_SELLER_SHARE
        initial_bid = dice.price()
        item, description = dice.words(19), dice.words(99)
        yield Auction(
            time=time,
            expires=time + dice.between(1, longest_ms) * MILLISECOND,
            id=FIRST_ID + index,
            seller=FIRST_ID + (hot(cycle) if is_hot else dice.recent(cycle, ACTIVE_PEOPLE)),
            category=dice.between(CATEGORIES[0], CATEGORIES[-1]),
            initial_bid=initial_bid,
            reserve=initial_bid + dice.price(),
            item=item,
            description=description,
            extra=dice.padding(AUCTION_BYTES - 6 * 8 - len(item + description)),
        )


def bids(stream: Stream) -> Iterator[Bid]:
    dice = Dice(stream, "bid")

    def page(tail: str = "") -> str:
        folders = "/".join(dice.word(3, 4) for _ in range(3))
        return f"https://auction.example/{folders}/item.html?view=1{tail}"

    big = [(name, page()) for name in BIG_CHANNELS]
    small = [
        (f"channel-{i}", page(f"&channel_id={dice.between(0, 2**31)}" * (dice.fraction() < 0.9)))
        for i in range(SMALL_CHANNELS)
    ]
    for cycle, number in numbers(stream, range(1 + AUCTIONS_IN_CYCLE, CYCLE)):
        newest = AUCTIONS_IN_CYCLE * (cycle + 1) - 1
        is_hot = dice.fraction() < HOT_AUCTION_SHARE
        auction = hot(newest) if is_hot else dice.recent(newest, OPEN_AUCTIONS)
        # The hot bidder is the person after the hot seller.
        is_hot = dice.fraction() < HOT_BIDDER_SHARE
        bidder = hot(cycle) + 1 if is_hot else dice.recent(cycle, ACTIVE_PEOPLE)
        channels = big if dice.fraction() < 0.5 else small
        channel, url = channels[dice.between(0, len(channels) - 1)]
        yield Bid(
            stream.time_of(number),
            FIRST_ID + auction,
            FIRST_ID + bidder,
            dice.price(),
            channel,
            url,
            dice.padding(BID_BYTES - 4 * 8),
        )


def labels(stream: Stream) -> Iterator[Label]:
    for key in range(LABELS):
        yield Label(stream.time_of(0) - MILLISECOND, key, f"label {key}")


# By the name of the channel. That of its table in events.fbs is the same, with a capital.
ROWS: dict[str, Callable[[Stream], Iterator[Row]]] = {
    "person": people,
    "auction": auctions,
    "bid": bids,
    "label": labels,
}


class Layout:
    """Packs rows like `sample`, which has its integers first. FlatBuffers' own Python builder
    would take minutes for a million."""

    def __init__(self, sample: Row) -> None:
        self._longs = sum(isinstance(value, int) for value in sample)
        self._texts = len(sample) - self._longs
        table_bytes = 4 + 8 * self._longs + 4 * self._texts
        places = [4 + 8 * i for i in range(self._longs)]
        places += range(4 + 8 * self._longs, table_bytes, 4)
        vtable = struct.pack(f"<{2 + len(places)}H", 4 + 2 * len(places), table_bytes, *places)
        # The table's first word then ends on a multiple of 8, where its integers start.
        vtable += bytes(-len(vtable) % 8)
        self._head = struct.pack("<I", 4 + len(vtable)) + vtable + struct.pack("<i", len(vtable))
        self._fields = struct.Struct(f"<{self._longs}q{self._texts}I")

    def pack(self, row: Row) -> bytes:
        """A size, and then a finished buffer. The two fill a multiple of 8 bytes."""
        texts = b""
        offsets = []
        for i, value in enumerate(row[self._longs :]):
            text = str(value).encode()
            offsets.append(4 * (self._texts - i) + len(texts))
            texts += len(text).to_bytes(4, "little") + text + bytes(4 - len(text) % 4)
        buffer = self._head + self._fields.pack(*row[: self._longs], *offsets) + texts
        buffer += bytes((4 - len(buffer)) % 8)
        return len(buffer).to_bytes(4, "little") + buffer


def write(stream: Stream, channel: str, folder: Path) -> Path:
    """The file appears only once it is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    layout = Layout(next(ROWS[channel](Stream(CYCLE))))
    draft = folder / f"{channel}.part"
    with draft.open("wb") as file:
        file.writelines(map(layout.pack, ROWS[channel](stream)))
    return draft.rename(folder / f"{channel}.bin")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=100_000, help="of the three kinds together")
    parser.add_argument("--seed", type=int, default=Stream.seed)
    parser.add_argument("--rate", type=float, default=Stream.rate, help="events a second")
    args = parser.parse_args()
    if args.events < 0 or not args.rate > 0:
        parser.error("--events cannot be negative, and --rate must be above 0")
    for channel in ROWS:
        write(Stream(args.events, args.seed, args.rate), channel, args.folder)


if __name__ == "__main__":
    main()
