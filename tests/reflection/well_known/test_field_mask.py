import random

import pytest

from tests.json_format.schemas import classes


def masks(paths=()):
    return [Type(paths=paths) for Type in classes("google.protobuf.FieldMask")]


def test_json_string():
    mask, _ = masks(["old"])
    mask.FromJsonString("fooBar.x1,baz")
    assert mask.paths == ["foo_bar.x1", "baz"]
    assert mask.ToJsonString() == "fooBar.x1,baz"
    mask.FromJsonString("")
    assert mask.paths == []


@pytest.mark.parametrize("path", ["aB", "a_1", "a__b", "a_", "a,b"])
def test_paths_that_would_not_read_back(path):
    with pytest.raises(ValueError, match="no JSON form"):
        masks([path])[0].ToJsonString()


def test_set_operations_agree_with_google():
    source = random.Random(1)

    def some_masks():
        names = ["a", "b", "a_b", "a1"]
        return masks([".".join(source.choices(names, k=source.randint(1, 3))) for _ in range(5)])

    for _ in range(60):
        for method, count in [("Union", 2), ("Intersect", 2), ("CanonicalFormFromMask", 1)]:
            results, operands = masks(["old"]), [some_masks() for _ in range(count)]
            for result, *arguments in zip(results, *operands, strict=True):
                getattr(result, method)(*arguments)
            assert list(results[0].paths) == list(results[1].paths)


def test_a_mask_may_be_its_own_operand():
    mask, _ = masks(["b"])
    mask.Union(mask, masks(["a"])[0])
    assert mask.paths == ["a", "b"]


def test_descriptors():
    descriptor = classes("z.Lamp")[0].DESCRIPTOR
    mask, _ = masks(["old"])
    mask.AllFieldsFromDescriptor(descriptor)
    assert mask.paths == ["gain", "lit", "tone", "extra", "from", "bulb", "Clear"]
    assert masks(["bulb.watts", "gain"])[0].IsValidForDescriptor(descriptor)
    for path in ("", "gone", "gain.x", "bulb.tags.x", "bulb."):
        assert not masks([path])[0].IsValidForDescriptor(descriptor)


@pytest.mark.parametrize("name", ["two.Sink", "three.Sink"])
def test_merging_agrees_with_google(name):
    source = random.Random(2)
    leaves = {"one_int32": 1, "maybe": 2, "many_int32": [3], "counts": {"k": 4}, "word": "w"}
    paths = [*leaves, "one_sink", "leaf", *(f"one_sink.{leaf}" for leaf in leaves)]

    def some_values(depth=1):
        values = dict(source.sample(sorted(leaves.items()), 2))
        return values | {"one_sink": some_values(0)} if depth and source.random() < 0.7 else values

    Ours, _ = classes(name)
    for _ in range(150):
        given, held = some_values(), some_values()
        flags = source.random() < 0.5, source.random() < 0.5
        results = []
        for mask, Type in zip(masks(source.sample(paths, 3)), classes(name), strict=True):
            results.append(Type(**held))
            mask.MergeMessage(Type(**given), results[-1], *flags)
        assert results[0] == Ours.FromString(results[1].SerializeToString())


def test_merging_a_message_into_itself():
    Sink, _ = classes("three.Sink")
    message = Sink(many_int32=[1], one_sink={"maybe": 2})
    masks(["many_int32", "one_sink"])[0].MergeMessage(message, message, True, True)
    assert message == Sink(many_int32=[1], one_sink={"maybe": 2})


def test_a_bad_path_merges_nothing():
    Sink, _ = classes("three.Sink")
    target = Sink()
    with pytest.raises(KeyError, match="did you mean 'word'"):
        masks(["maybe", "wort"])[0].MergeMessage(Sink(maybe=1), target)
    with pytest.raises(ValueError, match="not a singular message"):
        masks(["maybe", "many_sink.maybe"])[0].MergeMessage(Sink(maybe=1), target)
    assert target == Sink()
