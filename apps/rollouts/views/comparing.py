"""Two clusters side by side, and promoting from the left to the right."""

from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import Right, may
from apps.base.views.links import CLUSTERS
from apps.base.views.requests import PageRequest, done, posted
from apps.clusters.actions.pinning import hotfixed_files_lost
from apps.clusters.models import Cluster
from apps.clusters.views.lookups import find_cluster
from apps.rollouts import actions
from apps.rollouts.comparing import compare
from apps.rollouts.forms import PromotionForm
from apps.rollouts.views.lookups import to_planned


def side_by_side(request: PageRequest) -> HttpResponse:
    visible = Cluster.objects.visible_to(request.user)
    names = list(visible.values_list("name", flat=True))
    chosen = [request.GET.get(side, "") for side in ("from", "to")]
    context: dict[str, object] = {
        "title": "Compare clusters",
        "parent": CLUSTERS,
        "sides": zip(("from", "to"), chosen, strict=True),
        "names": names,
    }
    if not all(name in names for name in chosen):
        return render(request, "rollouts/compare.html", context)

    left, right = (find_cluster(request, name) for name in chosen)
    comparison = compare(left, right)
    # A name holds no slash.
    promotable = {
        f"{row.instance}/{row.name}": row for each in comparison.instances for row in each.values if row.can_promote
    }
    peers = visible.visible_to(request.user, Right.OPERATE).filter(project=right.project, orphaned=False)
    peers = peers.filter(environment=right.environment).exclude(pk__in=[left.pk, right.pk])
    others = {each.name: each for each in peers}
    form = PromotionForm(promotable, others, **posted(request))
    if form.is_valid():
        with form.refusal_as_error():
            given = form.cleaned_data
            targets = [right, *(others[name] for name in given.pop("also"))]
            given["values"] = [(promotable[key].instance, promotable[key].name) for key in given["values"]]
            planned = actions.promote(request.user, left, targets, **given)
            if planned.plans:
                return to_planned(request, planned, "Promoted")
            return done(request, f"Promoted. Connect {right} to plan it.", right)

    revision = comparison.left.revision
    context |= {
        "left": left,
        "right": right,
        "comparison": comparison,
        "form": form,
        "others": others,
        "everything": "all" in request.GET,
        "same_count": sum(not each.differs for each in comparison.instances),
        "moves_revision": revision and right.pinned_revision not in (None, revision),
        "lost": hotfixed_files_lost(right, revision) if revision else [],
        "may_promote": left != right
        and left.project_id == right.project_id
        and may(request.user, Right.OPERATE, right),
        "has_values": bool(promotable),
    }
    return render(request, "rollouts/compare.html", context, status=form.status)
