"""Filters, slices and descent, wherever a path is taken."""

import pickle

import pytest

import dynproto
from dynproto import tools
from tests.support import corpus

SHOP = """
    syntax = "proto3";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    message Item {
      float price = 1; bool sold = 2; google.protobuf.Timestamp made = 3;
      google.protobuf.Int32Value stock = 4; repeated string tags = 5; map<string, int32> hours = 6;
      uint32 least = 7; uint32 most = 8; bytes code = 9;
    }
    message Shop { repeated Item items = 1; float budget = 2; }
"""


@pytest.fixture(scope="module")
def shop():
    return dynproto.load({"shop.proto": SHOP}).message_class("Shop")(
        budget=1,
        items=[
            {"price": 0.1, "made": {"seconds": 10}, "tags": ["a", "it's"], "least": 2, "most": 1},
            {"price": 2, "sold": True, "stock": {"value": 3}, "hours": {"9:30": 1}, "code": b"k"},
        ],
    )


@pytest.fixture
def crowd(User):
    friends = [{"id": n, "name": f"user {n}", "scores": [n, -n]} for n in range(5)]
    friends[3] |= {"role": "OWNER", "friends": [{"id": 30}]}
    return User(id=99, friends=friends)


@pytest.mark.parametrize(
    ("subscript", "ids"),
    [
        ("0:3", [0, 1, 2]),
        (":", [0, 1, 2, 3, 4]),
        ("-2:", [3, 4]),
        ("::-2", [4, 2, 0]),
        ("1:99:0", []),
        ("0, -1, 1:3", [0, 4, 1, 2]),
        ("?id > 2", [3, 4]),
        ("? 2 < @.id", [3, 4]),
        ("?(@.id == 1 || id == 2) && !(id == 2)", [1]),
        ("?id == 0 || id == 1 && id == 2", [0]),
        ('?role == "OWNER"', [3]),
        ("?role == 'GUEST'", [0, 1, 2, 4]),
        ("?role != 1 && id >= 3", [4]),
        ("?role", [3]),
        ("?!friends", [0, 1, 2, 4]),
        ("?role != null", [3]),
        ("?scores == -2", [2]),
        ("?scores[0] <= 1.5e0", [0, 1]),
        ("?friends[?id == 30]", [3]),
        ("?@..id == 30", [3]),
        ("?id == $.friends[-1].id", [4]),
        ("?length(friends) > 0", [3]),
        ("?count(scores[?@ < 0]) == 0", [0]),
        ('?match(name, "user [12]")', [1, 2]),
        ('?match(name, "[12]")', []),
        ('?search(name, "[12]")', [1, 2]),
        ('?name < "user 1"', [0]),
        ("?(acme.twin).id == 0 && @.3 == 1", [1]),
    ],
)
def test_subscripts(crowd, subscript, ids):
    before = crowd.SerializeToString()
    assert tools.select(crowd, f"friends[{subscript}].id") == ids
    assert crowd.SerializeToString() == before


@pytest.mark.parametrize(
    ("condition", "index"),
    [
        ("price == 0.1", 0),
        ("price > $.budget", 1),
        ("sold", 1),
        ("sold == false", 0),
        ('made > "1970-01-01T00:00:05Z"', 0),
        ("stock == 3", 1),
        (r"tags == 'it\'s'", 0),
        ("hours[9:30]", 1),
        ("least > most", 0),
        ('code == "k"', 1),
    ],
)
def test_a_literal_is_read_by_the_type_of_its_field(shop, condition, index):
    assert [each.key for each in tools.Path(type(shop), f"items[?{condition}]").find(shop)] == [
        index
    ]


@pytest.mark.parametrize(
    ("path", "error", "words"),
    [
        ('friends[?id == "3"]', ValueError, "id is int64, so it takes a number"),
        ("friends[?id == 1.5]", ValueError, "a whole number"),
        ("friends[?id < 1e30]", ValueError, "a whole number"),
        ("friends[?name == 3]", ValueError, "a quoted string"),
        ("friends[?name == ada]", ValueError, 'needs quotes: "ada"'),
        ('friends[?role == "OWNR"]', ValueError, "did you mean 'OWNER'"),
        ("friends[?nmae]", KeyError, "did you mean 'name'"),
        ("friends[?id == name]", ValueError, "different types"),
        ("friends[?friends == 1]", ValueError, "is a message"),
        ("friends[?id = 1]", ValueError, "column 13"),
        ("friends[?id > 1 and id < 3]", ValueError, "&&"),
        ("friends[?3 == 1]", ValueError, "@.1"),
        ("friends[?length(id) > 1]", ValueError, "has a length"),
        ('friends[?match(name, "(")]', ValueError, "no regular expression"),
        ('friends[?__import__("os")]', ValueError, "one of the functions"),
        (f"friends[?{'(' * 5000}id]", ValueError, "32 levels"),
        ("$['id', 'nmae']", KeyError, "did you mean 'name'"),
        ('friends[?match(name, "(?=a)")]', ValueError, "RE2"),
        ("..nmae", KeyError, "did you mean 'name'"),
        ("id[0:1]", ValueError, "neither repeated nor a map"),
        ("scores[?@.id]", KeyError, "not a message"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_mistakes_are_found_without_any_data(User, path, error, words):
    with pytest.raises(error) as raised:
        tools.select(User(), path)
    assert words in raised.value.args[0]


def test_descent_goes_through_maps_extensions_and_any(User, user):
    walked = [(path, value) for path, field, value in tools.walk(user) if field.name == "id"]
    assert [(each.path, each.value) for each in tools.Path(User, "$..id").find(user)] == walked
    assert tools.select(user, "..[?id > 3].id") == [4, 5]
    assert tools.select(user, "..(acme.User).id") == [4]
    assert tools.select(user, "*.id") == [2, 3, 4, 5]
    assert tools.select(user, "by_tag[?id == 3].name") == ["n"]


@pytest.mark.parametrize(
    ("path", "places"),
    [
        (r"by_tag['it\'s'].id", ['by_tag["it\'s"].id']),
        (r"by_tag['a\\b']['id']", [r'by_tag["a\\b"].id']),
        ("$['id']", ["id"]),
        ("$['scores', 'id']", ["scores", "id"]),
        ("$ .friends [ 0 ] ['id']", ["friends[0].id"]),
        ("$['friends'][0]['scores'][-1]", ["friends[0].scores[0]"]),
        ("$..['scores']", ["scores", 'by_tag["scores"]', "friends[0].scores"]),
        ("scores.*", ["scores[0]", "scores[1]"]),
        ("scores[*, 0]", ["scores[0]", "scores[1]", "scores[0]"]),
        ("friends.*", ["friends[0]"]),
        ("friends[0][*]", ["friends[0].id", "friends[0].scores"]),
        ("friends..[?id == 2]", ["friends[0]"]),
        (
            "friends..*",
            ["friends[0]", "friends[0].id", "friends[0].scores", "friends[0].scores[0]"],
        ),
        ("$['friends', 'scores'].*", ["friends[0]", "scores[0]", "scores[1]"]),
        ("by_tag[?match(name, $.name)]", ['by_tag["scores"]']),
        (r"by_tag[?match(name, '\\p{Lu}')]", ['by_tag["scores"]']),
        ("[?value(scores[*]) == 1]", []),
    ],
)
def test_the_spellings_of_the_rfc(User, path, places):
    tagged = {"it's": {"id": 3}, "a\\b": {"id": 4, "name": "\r"}, "scores": {"name": "Ж"}}
    user = User(id=1, name=".", scores=[1, 2], friends=[{"id": 2, "scores": [5]}], by_tag=tagged)
    assert [each.path for each in tools.Path(User, path).find(user)] == places


def test_what_would_take_hours_by_trying_every_way(User):
    crowd = User(friends=[{"id": n} for n in range(10_000)], name="a" * 99 + "!")
    path = "friends[?id < count($.friends[*]) && id == $.friends.id && id < $.friends.id]"
    assert len(tools.select(crowd, path)) == 9_999
    assert tools.select(crowd, '[?match(name, "([a-z]+ ?)+")]') == []
    top = inner = User()
    for _ in range(40):
        inner = inner.friends.add(id=1)
    assert len(tools.select(top, "..friends" * 9 + "..id")) == 32
    assert tools.select(top, "friends" + "[?@.." * 9 + "photo" + "]" * 9) == []


def test_descent_needs_no_recursion(User):
    top = inner = User()
    for _ in range(3000):
        inner = inner.friends.add()
    inner.id = 7
    assert tools.select(top, "..id") == [7]


def test_a_filter_alone(User, crowd):
    for text in ("id > 2", "[?id > 2]", "?@.id > 2"):
        keep = pickle.loads(pickle.dumps(tools.Filter(User, text)))
        assert [each.id for each in crowd.friends if keep(each)] == [3, 4]
    with pytest.raises(TypeError, match=r"expected a acme\.User"):
        keep(crowd.extra)


def test_rows_keep_the_values_of_an_element_together(crowd):
    paths = ["friends[2:4].id", "friends[2:4].role", "friends[2:4].friends.id"]
    (_, first), (element, second) = tools.rows(crowd, paths)
    assert (first["id"].value, first["role"], first["friends[*].id"]) == (2, None, [])
    assert (element.path, second["friends[*].id"][0].value) == ("friends[3]", 30)


def test_completions(User):
    assert tools.path_completions(User, "friends[0].r") == ["friends[0].role"]
    assert tools.path_completions(User, "(acme.t") == ["(acme.twin)"]
    assert tools.path_completions(User, "by") == ["by_tag"]
    assert tools.path_completions(User, "friends[?") == tools.path_completions(User, "id.") == []


@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        ("..name", ["friends[1].id"]),
        ("friends[:2]", ["friends[3].name", "friends[3].friends[0].name"]),
        ('friends[?role == "OWNER"]', ["friends[1].id"]),
        ("..[?id == 30].name", ["friends[1].id", "friends[3].name"]),
        ("..friends..*", []),
        ("friends.*['id', 'name']", ["friends[3].friends[0].name"]),
        ("$..['name']", ["friends[1].id"]),
    ],
)
def test_diff_ignores_by_any_path(User, crowd, ignored, left):
    other = User.FromString(crowd.SerializeToString())
    other.friends[1].id = 11
    other.friends[3].name = other.friends[3].friends[0].name = "new"
    assert [each.path for each in tools.diff(crowd, other, ignore=[ignored])] == left


@pytest.mark.parametrize(
    "entry",
    [each for each in corpus.entries("binary") if each.id.endswith((".onnx", ".model"))],
)
def test_filters_on_real_files_agree_with_googles_messages(entry):
    ours, theirs = (each.FromString(entry.path.read_bytes()) for each in entry.classes())
    if entry.type == "onnx.ModelProto":
        path = 'graph.node[?op_type == "Conv"].input[1]'
        expected = [node.input[1] for node in theirs.graph.node if node.op_type == "Conv"]
    else:
        path = 'pieces[?score < -9 && type != "BYTE"].piece'
        expected = [each.piece for each in theirs.pieces if each.score < -9 and each.type != 6]
    assert tools.select(ours, path) == expected != []
