"""A stand-in for huggingface.co on this machine, which can be told to misbehave."""

import hashlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REVISION = "a" * 40


class LocalHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.fetched = []
        self.revisions_asked = []
        self.fault = ""  # "drop", "corrupt", "slow" or "held", for the weights
        self.refusal = 0  # a status for every request
        self.object_hash = "sha1"
        self.release = threading.Event()  # lets a held download go on

    def serve(self, name, folder):
        files = [path for path in folder.rglob("*") if path.is_file()]
        self.repositories[name] = {
            path.relative_to(folder).as_posix(): path.read_bytes() for path in files
        }

    def handle_error(self, request, client_address):
        """A cancelled download hangs up, which is no error here."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        route = re.match(r"(/api/models)?/([^/]+/[^/?]+)(?:/(\w+)/[^/?]+/?([^?]*))?", self.path)
        files = self.server.repositories.get(route[2])
        if "stale" in self.headers.get("Authorization", ""):
            self._reply(401, b'{"error": "Invalid credentials"}')
        elif self.server.refusal:
            self._reply(self.server.refusal, b'{"error": "The quota is used up"}')
        elif files is None:
            self._reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif route[3] == "tree":
            if self.server.fault == "stalled listing":
                self.server.release.wait(60)
            listing = [_entry(*each, self.server.object_hash) for each in files.items()]
            self._reply(200, json.dumps(listing).encode())
        elif route[1]:
            self.server.revisions_asked.append(self.path.partition("/revision/")[2])
            self._reply(200, json.dumps({"id": route[2], "sha": REVISION}).encode())
        else:
            self.server.fetched.append(route[4])
            data = files[route[4]]
            headers = {"X-Repo-Commit": REVISION, "ETag": hashlib.sha256(data).hexdigest()}
            self._reply(200, data, headers, self.server.fault * route[4].endswith(".safetensors"))

    def _reply(self, status, data, headers=(), fault=""):
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if first else status)
        for name, value in {"Content-Length": len(data) - first, **dict(headers)}.items():
            self.send_header(name, value)
        if first:
            self.send_header("Content-Range", f"bytes {first}-{len(data) - 1}/{len(data)}")
        self.end_headers()
        if self.command == "HEAD":
            return
        if fault == "held":
            self.server.release.wait(60)
        data = {"corrupt": data[:-4] + b"oops", "drop": data[: len(data) // 2]}.get(fault, data)
        for start in range(first, len(data), 65_536):
            self.wfile.write(data[start : start + 65_536])
            time.sleep(0.05 * (fault == "slow"))


def _entry(path, data, object_hash):
    blob = hashlib.new(object_hash, b"blob %d\0" % len(data) + data).hexdigest()
    entry = {"type": "file", "path": path, "size": len(data), "oid": blob}
    if path.endswith((".safetensors", ".onnx", ".gguf")):
        entry["lfs"] = {
            "oid": hashlib.sha256(data).hexdigest(),
            "size": len(data),
            "pointerSize": 1,
        }
    return entry
