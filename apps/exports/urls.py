from django.urls import path

from apps.exports import downloads, views

app_name = "exports"

urlpatterns = [
    path("clusters/<str:name>/export/", views.flux, name="flux"),
    path("clusters/<str:name>/export/stream/", views.download, {"as_file": downloads.as_stream}, name="stream"),
    path("clusters/<str:name>/export/archive/", views.download, {"as_file": downloads.as_archive}, name="archive"),
]
