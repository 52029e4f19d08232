from django.urls import path

from apps.handover import views

app_name = "handover"

_MOVING = "clusters/<str:name>/moving/"

urlpatterns = [
    path(_MOVING, views.overview, name="overview"),
    path(f"{_MOVING}flux/<str:namespace>/<str:kustomization>/hand-over/", views.hand_over, name="hand_over"),
    path(f"{_MOVING}flux/<str:namespace>/<str:kustomization>/give-back/", views.give_back, name="give_back"),
    path(f"{_MOVING}leave/", views.leave, name="leave"),
    path(f"{_MOVING}manage-again/", views.manage_again, name="manage_again"),
]
