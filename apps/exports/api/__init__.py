"""Routes for a cluster's export to Flux."""

from django.urls import path

from apps.exports.api import flux

urlpatterns = [
    path("clusters/<str:name>/flux/", flux.Summary.as_view()),
    path("clusters/<str:name>/flux/stream/", flux.Stream.as_view()),
    path("clusters/<str:name>/flux/archive/", flux.Archive.as_view()),
]
