import re
from typing import NamedTuple

import pytest

from pilotage.local.lab import admin_client
from pilotage.policy.modes import Mode
from pilotage.policy.rules import native
from pilotage.project.rule_kinds import read_kind
from tests.policy.rules.builders import config_map, rule
from tests.support.access import eventually

_FINDING = re.compile(r"ValidatingAdmissionPolicy 'pilotage-(.+?)' with binding '.+?'(?: denied request)?: (.*)")


class Answer(NamedTuple):
    code: int
    body: dict
    warnings: list

    @property
    def denial(self):
        """The message of the installed rule that refused the object."""
        assert self.code in (200, 201, 422), self.body
        return _FINDING.search(self.body["message"])[2] if self.code == 422 else None

    def warnings_of(self, checked):
        found = filter(None, map(_FINDING.search, self.warnings))
        return tuple(each[2] for each in found if each[1] == checked.name)


class Server:
    """The lab's API server, with a namespace of one test's own. What is created through it is removed at the end."""

    def __init__(self, client, namespace):
        self.client = client
        self.namespace = namespace
        self.created = []

    def send(self, method, manifest, *, dry_run=True, subresource=""):
        path = self.path(manifest)
        path = path.rpartition("/")[0] if method == "POST" else path + subresource
        response = self.client.request(method, path, json=manifest, params={"dryRun": "All"} if dry_run else None)
        quoted = (header.partition('"')[2][:-1] for header in response.headers.get_list("warning"))
        return Answer(response.status_code, response.json(), [re.sub(r"\\(.)", r"\1", each) for each in quoted])

    def create(self, manifest):
        answer = self.send("POST", manifest, dry_run=False)
        assert answer.code == 201, answer.body["message"]
        self.created.append(self.path(manifest))
        return answer.body

    def path(self, manifest):
        version, kind, metadata = manifest["apiVersion"], manifest["kind"], manifest["metadata"]
        plural = f"{kind.lower()}s" if ".example/" in version else read_kind(kind).plural
        within = f"namespaces/{metadata['namespace']}/" if "namespace" in metadata else ""
        return f"/{'apis' if '/' in version else 'api'}/{version}/{within}{plural}/{metadata['name']}"

    def add_namespace(self, name, labels=None):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
        eventually(lambda: self.client.get(f"/api/v1/namespaces/{name}/serviceaccounts/default").is_success)

    def rule(self, text, name="rule"):
        """`HERE` stands for the namespace, to which each rule must be held."""
        assert "HERE" in text
        return rule(text.replace("HERE", self.namespace), f"{self.namespace}-{name}")

    def install(self, rules, mode, waivers=()):
        """The server takes up policies in the order of their making, so the last one tells when all are in force."""
        last = self.rule(
            "match: {kinds: [ConfigMap], namespaces: [HERE], labels: {probe: ready}}\n"
            "validations: [expression: 'false']",
            f"probe-{len(self.created)}",
        )
        for manifest in (*(each for one in rules for each in native(one, mode, waivers)), *native(last, Mode.WARN, ())):
            self.create(manifest)
        probe = config_map("probe", self.namespace, labels={"probe": "ready"})
        eventually(lambda: self.send("POST", probe).warnings_of(last))


@pytest.fixture
def api_server(lab, namespace):
    with admin_client(lab.kubeconfig_path) as client:
        server = Server(client, namespace)
        try:
            server.add_namespace(namespace)
            yield server
        finally:
            for path in reversed(server.created):
                client.delete(path)
