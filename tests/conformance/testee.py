"""Answers the official conformance runner, through dynproto's public API and default options.

Usage: testee.py DESCRIPTOR_SET. Each request and response is a message on a standard stream,
after its length in four little-endian bytes.
"""

import sys

import dynproto
from dynproto import json_format, text_format


class Testee:
    def __init__(self, pool):
        self.pool = pool
        self.Request = pool.message_class("conformance.ConformanceRequest")
        self.Response = pool.message_class("conformance.ConformanceResponse")
        self.formats = pool.FindEnumTypeByName("conformance.WireFormat").values_by_number
        self.categories = pool.FindEnumTypeByName("conformance.TestCategory").values_by_number

    def answer(self, request):
        """Return the response. Anything but a dynproto.Error ends the run, as a failure."""
        try:
            message = self.parse(request)
        except dynproto.Error as error:
            return self.Response(parse_error=str(error))
        try:
            return self.serialize(message, request)
        except dynproto.Error as error:
            return self.Response(serialize_error=str(error))

    def parse(self, request):
        message = self.pool.message_class(request.message_type)()
        match request.WhichOneof("payload"):
            case "protobuf_payload":
                message.ParseFromString(request.protobuf_payload)
            case "json_payload":
                category = self.categories[request.test_category].name
                lenient = category == "JSON_IGNORE_UNKNOWN_PARSING_TEST"
                json_format.Parse(request.json_payload, message, ignore_unknown_fields=lenient)
            case "text_payload":
                text_format.Parse(request.text_payload, message)
            case other:
                assert request.message_type == "conformance.FailureSet", other
        return message

    def serialize(self, message, request):
        match self.formats[request.requested_output_format].name:
            case "JSON":
                return self.Response(json_payload=json_format.MessageToJson(message))
            case "TEXT_FORMAT":
                unknown = request.print_unknown_fields
                text = text_format.MessageToString(message, print_unknown_fields=unknown)
                return self.Response(text_payload=text)
            case _:
                return self.Response(protobuf_payload=message.SerializeToString())

    def serve(self, requests, responses):
        while header := requests.read(4):
            request = self.Request.FromString(requests.read(int.from_bytes(header, "little")))
            response = self.answer(request).SerializeToString()
            responses.write(len(response).to_bytes(4, "little") + response)
            responses.flush()


if __name__ == "__main__":
    print("Testee:", dynproto.__path__[0], "on the", dynproto.ENGINE, "engine", file=sys.stderr)
    Testee(dynproto.load(sys.argv[1])).serve(sys.stdin.buffer, sys.stdout.buffer)
