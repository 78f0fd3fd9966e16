from dynproto import tools
from dynproto.fuzz import Mutator
from tests.support.oracle import google_class


def chain(mutator, message, count):
    return [message := mutator.mutate(message) for _ in range(count)]


def test_results_are_valid_for_google_and_share_no_state(pools):
    for name in ("y.Box", "z.Lamp", "two.Strict"):
        ours, theirs = pools[0].message_class(name), google_class(pools[1], name)
        for message in chain(Mutator(ours), ours(), 300):
            assert theirs.FromString(message.SerializeToString()).IsInitialized()


def test_a_seed_reproduces_and_the_input_is_untouched(class_of):
    sink = class_of("two.Sink")
    start = sink(one_int32=1)
    first, again, other = (chain(Mutator(sink, seed=seed), start, 50) for seed in (1, 1, 2))
    assert first == again != other
    assert start == sink(one_int32=1)


def test_each_kind_of_edit_is_reached(class_of):
    sink = class_of("two.Sink")
    start = sink(one_string="a rare word", many_int32=[1, 2], hello="other")
    mutator = Mutator(sink)
    results = [mutator.mutate(start) for _ in range(3000)]
    assert start not in results
    assert {each.kind for result in results for each in tools.diff(start, result)} == {
        "added",
        "changed",
        "removed",
    }
    assert any(result.hello == "a rare word" for result in results), "copy"
    assert any("a rare word" in result.many_string for result in results), "clone"
    assert any(len(result.Extensions) for result in results), "extension"


def test_edits_inside_any(class_of):
    lamp, bulb = class_of("z.Lamp")(), class_of("z.Bulb")(tags=["kept"], watts=1)
    lamp.extra.Pack(bulb)
    mutator = Mutator(type(lamp))
    paths = {each.path for _ in range(200) for each in tools.diff(lamp, mutator.mutate(lamp))}
    assert "extra.(z.Bulb).watts" in paths


def test_crossover_mixes(class_of):
    sink = class_of("three.Sink")
    mutator = Mutator(sink)
    results = [mutator.crossover(sink(one_int32=1), sink(one_string="b")) for _ in range(30)]
    assert sink(one_int32=1, one_string="b") in results


def test_the_limits_are_hard(class_of):
    sink = class_of("two.Sink")
    mutator = Mutator(sink, max_size=60, max_depth=2)
    results = chain(mutator, sink(one_bytes=bytes(500), inner={"inner": {"inner": {}}}), 500)
    results += map(mutator.crossover, results, results[::-1])
    assert 50 < max(len(each.SerializeToString(max_recursion_depth=2)) for each in results) <= 60


def test_values_and_repair(class_of):
    lamp = class_of("z.Lamp")

    def count_tags(message):
        message.bulb.watts = len(message.bulb.tags)

    results = chain(Mutator(lamp, values={"bulb.tags": ["magic"]}, repair=count_tags), lamp(), 60)
    assert any("magic" in each.bulb.tags for each in results)
    assert all(each.bulb.watts == len(each.bulb.tags) for each in results)


def test_googles_classes(pools):
    box = google_class(pools[1], "y.Box")
    results = chain(Mutator(box), box(), 200)
    assert {(type(each), each.IsInitialized()) for each in results} == {(box, True)}
    assert any(field.is_extension for each in results for field, _ in each.ListFields())
