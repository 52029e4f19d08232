from django.urls import include, path

from apps.rollouts.views import comparing, deciding, reading, stages

app_name = "rollouts"

_rollout = [
    path("", reading.detail, name="detail"),
    path("approve/", deciding.approve, name="approve"),
    path("emergency/", deciding.emergency, name="emergency"),
    path("pause/", deciding.pause, name="pause"),
    path("resume/", deciding.resume, name="resume"),
    path("skip/", deciding.skip, name="skip"),
    path("abort/", deciding.abort, name="abort"),
    path("roll-back/", deciding.roll_back, name="roll_back"),
]

urlpatterns = [
    path("rollouts/", reading.rollout_list, name="list"),
    path("rollouts/<int:pk>/", include(_rollout)),
    path("projects/<name>/rollouts/new/", stages.create, name="create"),
    path("projects/<name>/stages/", stages.strategy, name="stages"),
    path("projects/<name>/stages/remove/", stages.remove_strategy, name="remove_stages"),
    path("clusters/-/compare/", comparing.side_by_side, name="compare"),
]
