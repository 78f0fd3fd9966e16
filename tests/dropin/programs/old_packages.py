"""Imports released packages that protoc 3.x generated, from the folder given, and uses them."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import backend  # noqa: F401
from google.protobuf import descriptor_pb2, json_format, timestamp_pb2

folder = Path(sys.argv[1])
# Its own __init__ needs far more than protobuf, and the newer `google.api` must not be found.
sys.modules["tensorboardX"] = ModuleType("tensorboardX")
sys.modules["tensorboardX"].__path__ = [str(folder / "tensorboardX")]
sys.modules["google"].__path__ = [str(folder / "google"), *sys.modules["google"].__path__]
modules = {
    path.stem: import_module(".".join(path.relative_to(folder).with_suffix("").parts))
    for path in sorted(folder.rglob("*_pb2.py"))
    if "longrunning" not in path.parts
}
assert all(Path(module.__file__).is_relative_to(folder) for module in modules.values())
print(len(modules) > 60)

feed = modules["gtfs_realtime_pb2"].FeedMessage(header={"gtfs_realtime_version": "2.0"})
feed.entity.add(id="1").alert.effect = modules["gtfs_realtime_pb2"].Alert.DETOUR
print(feed.SerializeToString().hex())
event = modules["event_pb2"].Event(step=3, summary={"value": [{"simple_value": 0.5}]})
print(json_format.MessageToDict(event))
options = descriptor_pb2.MethodOptions()
options.Extensions[modules["annotations_pb2"].http].get = "/v1/figs"
print(json_format.MessageToDict(options))
status = modules["status_pb2"].Status(code=5)
status.details.add().Pack(timestamp_pb2.Timestamp(seconds=1))
print(json_format.MessageToDict(status))
