from django.urls import path

from apps.plans.views import deciding, reading, requesting

app_name = "plans"

urlpatterns = [
    path("plans/", reading.plan_list, name="list"),
    path("plans/<int:pk>/", reading.detail, name="detail"),
    path("plans/<int:pk>/changes/<int:change>/", reading.diff, name="diff"),
    path("plans/<int:pk>/approve/", deciding.approve, name="approve"),
    path("plans/<int:pk>/apply/", deciding.apply, name="apply"),
    path("plans/<int:pk>/cancel/", deciding.cancel, name="cancel"),
    path("plans/<int:pk>/again/", requesting.plan_again, name="again"),
    path("clusters/<name>/plan/", requesting.plan_cluster, name="request"),
    path("clusters/<name>/check/", requesting.check_cluster, name="check"),
]
