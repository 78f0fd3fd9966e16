"""A registry's REST API on loopback, so that Confluent's real client and its caches are used."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient


class Registry(ThreadingHTTPServer):
    """Ids count from 1 in each context. A version's `text` is given if no format is named."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.versions, self.requests, self.failures, self.associations = [], [], 0, {}
        Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def client(self):
        url = f"http://127.0.0.1:{self.server_port}"
        return SchemaRegistryClient({"url": url, "max.retries": 0})

    def add(self, subject, schema, **more):
        peers = [each for each in self.versions if _context(each["subject"]) == _context(subject)]
        version = 1 + sum(each["subject"] == subject for each in peers)
        entry = {"subject": subject, "version": version, "id": len(peers) + 1, "schema": schema}
        self.versions.append(entry | {"schemaType": "PROTOBUF"} | more)
        return self.versions[-1]

    def answer(self, path, query, body):
        match path, body:
            case ["associations", "resources", _, topic], None if topic in self.associations:
                return [{"subject": self.associations[topic], "associationType": "value"}]
            case ["schemas", "ids", number], None:
                wanted = _context(query.get("subject", "")), int(number)
                found = [v for v in self.versions if (_context(v["subject"]), v["id"]) == wanted]
            case ["subjects", subject, "versions", version], None:
                found = [each for each in self.versions if each["subject"] == subject]
                found = [each for each in found if version in ("latest", str(each["version"]))]
            case ["subjects", subject, *registering], {"schema": schema}:
                found = [
                    v for v in self.versions if (v["subject"], v["schema"]) == (subject, schema)
                ]
                if registering and not found:
                    found = [self.add(subject, schema, references=body.get("references"))]
            case _:
                found = []
        if not found:
            return None
        entry = {name: value for name, value in found[-1].items() if value}
        return (
            entry if "format" in query else entry | {"schema": entry.get("text", entry["schema"])}
        )


def _context(subject):
    return subject.split(":")[1] if subject.startswith(":.") else ""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        registry, url = self.server, urlsplit(self.path)
        registry.requests.append(f"{self.command} {unquote(self.path)}")
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        answer = registry.answer([unquote(each) for each in url.path.split("/")[1:]], query, body)
        status = 404 if answer is None else 200
        if registry.failures and "/ids/" in url.path:
            status, registry.failures = 500, registry.failures - 1
        data = json.dumps(answer if status == 200 else {"error_code": status, "message": "no"})
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data.encode())

    def do_POST(self):
        self.do_GET(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def log_message(self, *arguments):
        pass
