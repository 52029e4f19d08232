from django.urls import path

from apps.plans.api import clusters, plans

urlpatterns = [
    path("plans/", plans.Plans.as_view()),
    path("plans/<int:id>/", plans.PlanDetail.as_view()),
    path("plans/<int:id>/changes/", plans.Changes.as_view()),
    path("plans/<int:id>/steps/", plans.Steps.as_view()),
    path("plans/<int:id>/approve/", plans.Approve.as_view()),
    path("plans/<int:id>/apply/", plans.Apply.as_view()),
    path("plans/<int:id>/cancel/", plans.Cancel.as_view()),
    path("clusters/<str:name>/check/", clusters.Check.as_view()),
    path("clusters/<str:name>/inventory/", clusters.Inventory.as_view()),
]
