from django.urls import path

from apps.handover.api import endpoints

_KUSTOMIZATIONS = "clusters/<str:name>/flux-kustomizations/"

urlpatterns = [
    path(_KUSTOMIZATIONS, endpoints.Kustomizations.as_view()),
    path(f"{_KUSTOMIZATIONS}<str:namespace>/<str:kustomization>/hand-over/", endpoints.HandOver.as_view()),
    path(f"{_KUSTOMIZATIONS}<str:namespace>/<str:kustomization>/give-back/", endpoints.GiveBack.as_view()),
    path("clusters/<str:name>/release/", endpoints.ClusterRelease.as_view()),
]
