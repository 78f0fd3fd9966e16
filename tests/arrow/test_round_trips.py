"""`encode(decode(x))` is x, also after a trip through another program."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dynproto
from dynproto import arrow, fuzz
from tests.arrow import stored
from tests.differential import strategies
from tests.differential.other_engine import OtherEngine
from tests.json_format.schemas import classes
from tests.text_format.schemas import ours


def through_parquet(table):
    stream = io.BytesIO()
    pq.write_table(table, stream)
    return pq.read_table(pa.BufferReader(stream.getvalue()))


def through_polars(table):
    return pytest.importorskip("polars").from_arrow(table)


def through_duckdb(table):
    with pytest.importorskip("duckdb").connect(config={"threads": 1}) as connection:
        return pa.table(connection.from_arrow(table).select("*"))


TRIPS = {
    "direct": lambda table: table,
    "Parquet": through_parquet,
    "Polars": through_polars,
    "DuckDB": through_duckdb,
}
trips = pytest.mark.parametrize("trip", TRIPS)


def same_after(trip, Type, messages, **options):
    table = arrow.decode(Type, [each.SerializeToString() for each in messages], **options)
    payloads = arrow.encode(Type, TRIPS[trip](table)).to_pylist()
    assert [Type.FromString(each).SerializeToString(deterministic=True) for each in payloads] == [
        each.SerializeToString(deterministic=True) for each in messages
    ]


def fit_times(message, step):
    """Arrow's 64 bits of nanoseconds span 292 years each way, and DuckDB counts microseconds."""
    if message.DESCRIPTOR.well_known_name in ("Timestamp", "Duration"):
        message.seconds = max(-9 * 10**9, min(message.seconds, 9 * 10**9))
        message.nanos = int(message.nanos / step) * step
    for field, value in message.ListFields():
        held = value.values() if field.is_map else value if field.is_repeated else [value]
        for each in held:
            if isinstance(each, dynproto.DynamicMessage):
                fit_times(each, step)


@trips
@settings(max_examples=12)
@given(st.data())
def test_random_schemas(trip, data):
    Type = data.draw(strategies.random_types()).ours()
    messages = data.draw(st.lists(fuzz.messages(Type), min_size=1, max_size=4))
    for message in messages:
        fit_times(message, 1000 if trip == "DuckDB" else 1)
    same_after(trip, Type, messages, unknown="keep")


@trips
@pytest.mark.parametrize(
    "options", [{}, {"enums": "numbers", "unroll": 1, "unknown": "keep"}], ids=["usual", "other"]
)
@pytest.mark.parametrize("name", ["three.Sink", "two.Sink", "edition.Sink"])
def test_every_kind_of_field(trip, name, options):
    Type = classes(name)[0]
    mutator = fuzz.Mutator(Type, seed=1)
    same_after(trip, Type, [mutator.generate() for _ in range(40)], **options)


@trips
def test_well_known_types(trip):
    Known = classes("j.Known")[0]
    full = Known(
        time={"seconds": -2, "nanos": 1000},
        span={"seconds": -90_000, "nanos": -1000},
        times=[{}, {"seconds": 4_000_000_000}],
        struct={"a": [1.5, None, {"b": ""}]},
        value={"null_value": 0},
        by_name={"k": {"bool_value": False}},
        list=[],
        empty={},
        mask={"paths": ["a.b"]},
        data={"value": b"\xff"},
        uint64={"value": 2**64 - 1},
        flag={},
    )
    full.any.Pack(Known(size=1))
    same_after(trip, Known, [full, Known(), Known(time={}, span={}, text={})])


@pytest.mark.parametrize("is_arrow_backed", [False, True])
def test_pandas(is_arrow_backed):
    pandas, Sink = pytest.importorskip("pandas"), classes("three.Sink")[0]
    full = Sink(counts={"k": 1}, sinks={-1: {"far": 2}}, labels={True: ""}, maybe=0, one_color=2)
    messages = [full, Sink(), Sink(many_string=["é"], word="w", one_uint64=2**64 - 1)]
    table = arrow.decode(Sink, [each.SerializeToString() for each in messages])
    frame = table.to_pandas(types_mapper=pandas.ArrowDtype if is_arrow_backed else None)
    payloads = arrow.encode(Sink, frame.iloc[::-1]).to_pylist()
    assert [Sink.FromString(each) for each in payloads] == messages[::-1]


def _encoded(name, payloads):
    Type = ours(name)
    return arrow.encode(Type, arrow.decode(Type, payloads, unknown="keep").slice(1)).to_pylist()


def test_the_engines_agree():
    engine = OtherEngine()
    try:
        if not engine.is_available:
            pytest.skip("the native engine is not built")
        for name in ("t.Old", "t.Edition"):
            mutator = fuzz.Mutator(ours(name), seed=2)
            payloads = [mutator.generate().SerializeToString() for _ in range(60)]
            assert _encoded(name, payloads) == engine.call(_encoded, name, payloads)
    finally:
        engine.close()


@pytest.mark.parametrize("version", [1, 2])
def test_the_tables_of_every_release_still_open(version):
    Jar, path = stored.jar_class(), stored.FOLDER / f"mapping_{version}"
    for form in ("parquet", "arrow"):
        table, _ = arrow.read_file(f"{path}.{form}", form)
        payloads = arrow.encode(Jar, table).to_pylist()
        assert list(map(Jar.FromString, payloads)) == list(map(Jar.FromString, stored.PAYLOADS))
