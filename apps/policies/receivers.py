"""How policies follow a project's files, and join a cluster's inputs."""

from django.dispatch import receiver
from django.utils import timezone

from apps.accounts.models import User
from apps.clusters.inputs import amendments
from apps.policies.models import Finding, Policy
from apps.policies.selection import project_rule_name, stored_spec
from apps.policies.spreading import spread
from apps.policies.wiring import with_policies
from apps.projects.models import Project
from apps.projects.revisions import current_files
from apps.projects.signals import revision_indexed
from pilotage.policy.rules import Rule

amendments.append(with_policies)


@receiver(revision_indexed)
def index_rules(project: Project, actor: User | None, **_: object) -> None:
    """Only rules are taken from files. Python in a project is never loaded."""
    declared = current_files(project).policies
    known = {each.own_name: (each.spec, each.file) for each in project.policies.filter(retired=False)}
    wanted = {name: (stored_spec(each.document.spec), each.file) for name, each in declared.items()}
    if known == wanted:
        return
    project.policies.exclude(own_name__in=wanted).update(retired=True)
    Finding.objects.filter(policy__project=project, policy__retired=True).delete()
    for name in (each for each in wanted if known.get(each) != wanted[each]):
        spec = declared[name].document.spec
        fields = {
            "spec": wanted[name][0],
            "file": declared[name].file,
            "description": Rule(name, spec).description,
            "declared_mode": spec.mode,
            "retired": False,
            "updated_by": actor,
            "updated_at": timezone.now(),
        }
        Policy.objects.update_or_create(fields, name=project_rule_name(project, name), own_name=name, project=project)
    clusters = project.clusters.all()
    spread(clusters, list(clusters.filter(rule_installations__policy__project=project).distinct()))
