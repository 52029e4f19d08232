"""What a module can and cannot do in the child process, with no cluster."""

import json
import os
import signal

import pytest

from pilotage.policy.child import process
from pilotage.policy.child.process import describe
from pilotage.policy.judge import judging
from pilotage.policy.kinds import PolicyError
from pilotage.policy.policies import Policies, Program
from pilotage.policy.rules import Rule
from pilotage.project.schema.policy import PolicySpec
from tests.support.access import config_map, manifest
from tests.support.plans import deployment
from tests.support.policies import module

MAPS = [config_map("shop", name) for name in ("first", "second")]
SECRET = manifest("v1", "Secret", "shop", "keys", data={"a": "eA=="})


@pytest.fixture(scope="module")
def description():
    """Describing takes a process of its own, so the modules here are all described as this one is."""
    bindings = (
        f'guard.when("{k}").created_or_updated().{a}(id)'
        for k in ("ConfigMap", "Secret", "Pod")
        for a in ("mutate", "validate")
    )
    return describe("house", module("\n".join(bindings)))


@pytest.fixture
def admit(description):
    def run(objects, *bodies, settings=""):
        named = (description.model_copy(update={"name": f"m{number}"}) for number in range(len(bodies)))
        programs = tuple(Program(each, module(body, settings)) for each, body in zip(named, bodies, strict=True))
        with judging(Policies(programs=programs)) as judge:
            return judge.admit(objects)

    return run


def callback(statements, kind="ConfigMap", action="validate"):
    return (
        f'import os, time\n@guard.when("{kind}").created_or_updated().{action}\ndef check(request):\n    {statements}\n'
    )


def said(judged):
    return [(each.result, each.message) for each in judged.remarks]


def test_it_has_no_settings_of_ours_and_its_output_goes_nowhere(admit, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://user:hunter2@db/pilotage")
    report = "import json; print('noise', flush=True); request.warn(json.dumps([os.getpid(), *os.environ]))"

    [judged] = admit(MAPS[:1], callback(report))

    pid, *names = json.loads(judged.remarks[0].message)
    assert pid != os.getpid()
    assert set(names) <= {"HOME", "TMPDIR", "LC_CTYPE", "__CF_USER_TEXT_ENCODING"}


def test_each_fault_is_an_error_that_leaves_the_object_and_other_modules_alone(admit):
    faults = {
        "os._exit(0)": "ended its process",
        "raise SystemExit": "SystemExit",
        "request.object['metadata']['name'] = 'other'": "may not change an object's kind, name or namespace",
        "request.object['metadata']['labels'] = ['a']": "metadata.labels must stay a map of text",
        "request.object['data'] = {1, 2}": "TypeError",
        "request.object = None": "may not change",
        "guard.store.get('denied')": "A plan has no store",
        "guard.cluster.get('Pod', 'a')": "A plan has no cluster",
    }
    bodies = [callback(each, action="mutate") for each in faults]

    [judged] = admit(MAPS[:1], *bodies, "import absent", callback("request.set_label('a', 'b')", action="mutate"))

    assert [each.result for each in judged.remarks] == ["error"] * 9 + ["mutation", "error"]
    for remark, words in zip(judged.remarks, [*faults.values(), "No module named 'absent'"], strict=False):
        assert words in remark.message
    assert judged.manifest == MAPS[0] | {"metadata": MAPS[0]["metadata"] | {"labels": {"a": "b"}}}


def test_a_secrets_value_can_be_neither_read_nor_moved(admit):
    bodies = [
        callback("request.secret_data['a']", "Secret"),
        callback("request.set_annotation('copy', request.object['data']['a'])", "Secret", "mutate"),
        callback("request.secret_data['b'] = b'y' if 'a' in request.secret_data else b''", "Secret", "mutate"),
        callback("request.in_plan or request.secret_data['a']", "Secret"),
    ]

    [judged] = admit([SECRET], *bodies)

    assert [(each.policy, each.result) for each in judged.remarks] == [
        ("m1.guard", "error"),
        ("m2.guard", "mutation"),
        ("m0.guard", "error"),
    ]
    assert judged.manifest == SECRET | {"data": {"a": "eA==", "b": "eQ=="}}


def test_returning_false_is_not_taken_for_a_pass(admit):
    [judged] = admit(MAPS[:1], callback("return False"))

    assert [result for result, _ in said(judged)] == ["error"]


def test_a_pod_binding_reads_and_edits_a_template(admit):
    cron = manifest("batch/v1", "CronJob", "shop", "nightly", spec={"jobTemplate": {"spec": deployment()["spec"]}})
    edit = "request.object['spec']['priorityClassName'] = request.object['kind'] + request.name"

    [judged] = admit([cron], callback(f"{edit}; request.remove_label('app')", "Pod", "mutate"))

    template = judged.manifest["spec"]["jobTemplate"]["spec"]["template"]
    assert (template["spec"]["priorityClassName"], template["metadata"]) == ("Podnightly", {"labels": {}})


def test_a_slow_callback_is_stopped_once_even_if_it_catches_that(admit):
    body = callback("try: time.sleep(600)\n    except BaseException: pass")

    first, second = admit(MAPS, body, settings="timeout=1")

    assert said(first) == [("error", "check ran out of time after 1 s.")]
    assert said(second) == [("error", "check was not run, as it ran out of time on another object.")]


def test_a_module_that_cannot_be_interrupted_is_killed(admit, monkeypatch):
    monkeypatch.setattr(process, "JOB_SECONDS", 0.5)

    judged = admit(MAPS, callback("import signal; signal.setitimer(signal.ITIMER_REAL, 0); time.sleep(600)"))

    assert [set(said(each)) for each in judged] == [{("error", "It ran out of time after 0.5 s.")}] * 2


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def (", r"^house.py, line 1: invalid syntax"),
        ("#" * 600_000, "larger than 512 KiB"),
        ("", "no capability"),
        (module("@guard.when('Pod').created()\ndef f(r): ..."), "has no action"),
    ],
    ids=["syntax", "size", "empty", "action"],
)
def test_code_that_cannot_be_loaded_is_refused_with_its_cause(code, words):
    with pytest.raises(PolicyError, match=words):
        describe("house", code)


@pytest.mark.slow
def test_a_rule_that_uses_up_memory_fails_alone():
    doubling = [{"name": "v0", "expression": "'x' + object.metadata.name"}]
    doubling += ({"name": f"v{n + 1}", "expression": f"[{f'variables.v{n},' * 4}].join()"} for n in range(19))
    maps = {"match": {"kinds": ["ConfigMap"]}}
    greedy = PolicySpec(**maps, variables=doubling, validations=[{"expression": "size(variables.v19) > 0"}])
    plain = PolicySpec(**maps, validations=[{"expression": "object.metadata.name == 'first'", "message": "No."}])

    with judging(Policies((Rule("greedy", greedy), Rule("plain", plain)))) as judge:
        judged = judge.admit(MAPS)

    assert [[each[:2] for each in own.remarks] for own in judged] == [
        [("greedy", "error")],
        [("greedy", "error"), ("plain", "violation")],
    ]


def test_a_child_that_dies_between_two_questions_is_no_pass(description):
    killing = callback("request.warn(os.getppid())", action="mutate")

    def ask_twice():
        with judging(Policies(programs=(Program(description, module(killing)),))) as judge:
            pid = int(judge.mutate(MAPS)[0].remarks[0].message)
            os.kill(pid, signal.SIGKILL)
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            judge.mutate(MAPS)

    with pytest.raises(PolicyError, match="stopped"):
        ask_twice()


def test_a_binding_for_another_version_is_no_pass():
    scaler = manifest("autoscaling/v1", "HorizontalPodAutoscaler", "shop", "web")
    code = module('guard.when("HorizontalPodAutoscaler", version="v2").created().validate(id)')

    with judging(Policies(programs=(Program(describe("house", code), code),))) as judge:
        old, new = judge.admit([scaler, scaler | {"apiVersion": "autoscaling/v2"}])

    assert ([result for result, _ in said(old)], said(new)) == (["error"], [])
