"""Real servers on loopback, each in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
import uuid
from base64 import b64encode
from contextlib import closing, contextmanager
from http.server import ThreadingHTTPServer
from io import BytesIO
from pathlib import Path

import pg8000.native
from pydicom import dcmread

from node.demo.pacs import LOOPBACK, free_port

DEPLOY = Path(__file__).parents[2] / "deploy"
DICOMWEB_PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return outcome


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def program(name):
    """pynetdicom installs scripts under DCMTK's names, so PATH is not used."""
    folders = [
        "/usr/bin",
        "/usr/sbin",
        "/usr/local/bin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    path = shutil.which(name, path=os.pathsep.join(folders))
    assert path, f"{name} is missing; scripts/test installs it"
    return path


@contextmanager
def web_server(handler):
    """Yields its URL."""
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


class Server:
    def __init__(self, command, port, **options):
        self.port, self._command, self._options = port, command, options

    def __enter__(self):
        self._process = subprocess.Popen(
            self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self._options
        )
        wait_for(self.is_ready)
        return self

    def is_ready(self):
        return is_open(self.port)

    def __exit__(self, *_):
        self._process.send_signal(2)
        self._process.wait(30)

    def restart(self):
        self.__exit__()
        self.__enter__()


class Redis(Server):
    def __init__(self, folder):
        port = free_port()
        super().__init__(
            [program("redis-server"), "--bind", LOOPBACK, "--port", str(port), "--save", ""],
            port,
            cwd=folder,
        )
        self.url = f"redis://{LOOPBACK}:{port}/0"


class Postgresql(Server):
    def new_database_url(self):
        name = f"test_{uuid.uuid4().hex}"
        with closing(pg8000.native.Connection("postgres", LOOPBACK, port=self.port)) as connection:
            connection.run(f"CREATE DATABASE {name}")
        return f"postgresql://postgres@{LOOPBACK}:{self.port}/{name}"

    def is_ready(self):
        return (
            subprocess.run(
                [program("pg_isready"), "-q", "-h", LOOPBACK, "-p", str(self.port)]
            ).returncode
            == 0
        )


@contextmanager
def postgresql():
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        initialise = [
            program("initdb"),
            "-D",
            folder,
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(initialise, check=True, capture_output=True, **options)
        port = free_port()
        command = [program("postgres"), "-D", folder, "-h", LOOPBACK, "-p", str(port), "-k", folder]
        with Postgresql(command, port, **options) as server:
            yield server


class Orthanc(Server):
    """Given Hairline's port, it runs with the routing example from `deploy/orthanc`."""

    def __init__(self, folder, hairline_port=None, dicomweb=False, login=None, sender=None):
        if hairline_port:
            shutil.copytree(DEPLOY / "orthanc", folder)
            routing = json.loads((folder / "hairline.json").read_text())
            routing["DicomModalities"]["hairline"]["Port"] = hairline_port
            (folder / "hairline.json").write_text(json.dumps(routing))
        folder.mkdir(exist_ok=True)
        self.dicom_port, port = free_port(), free_port()
        own = {
            "DicomAet": "ORTHANC",
            "DicomPort": self.dicom_port,
            "HttpPort": port,
            "RemoteAccessAllowed": False,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
        }
        if dicomweb:
            assert DICOMWEB_PLUGIN.exists(), "orthanc-dicomweb is missing; scripts/test installs it"
            own["Plugins"] = [str(DICOMWEB_PLUGIN)]
        if sender:
            own["DicomModalities"] = {"sender": [sender.ae_title, sender.host, sender.port]}
        if login:
            own |= {"AuthenticationEnabled": True, "RegisteredUsers": dict([login])}
        (folder / "orthanc.json").write_text(json.dumps(own))
        self.url, self._login = f"http://{LOOPBACK}:{port}", login
        super().__init__([program("Orthanc"), str(folder)], port, cwd=folder)

    def request(self, path, body=None):
        headers = {}
        if self._login:
            headers["Authorization"] = f"Basic {b64encode(':'.join(self._login).encode()).decode()}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(self.url + path, body, headers)
        with opener.open(request, timeout=30) as response:
            return response.read()

    def instances(self, path=""):
        return [
            each if isinstance(each, str) else each["ID"]
            for each in json.loads(self.request(f"{path}/instances"))
        ]

    def download(self, instance):
        return dcmread(BytesIO(self.request(f"/instances/{instance}/file")))
