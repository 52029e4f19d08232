from django.urls import path

from apps.imports import views

app_name = "imports"

urlpatterns = [
    path("projects/-/import/", views.start, name="start"),
    path("projects/-/import/<int:pk>/", views.detail, name="detail"),
    path("projects/-/import/<int:pk>/read/", views.read_again, name="read_again"),
    path("projects/-/import/<int:pk>/files/", views.added_files, name="files"),
    path("projects/-/import/<int:pk>/discard/", views.discard, name="discard"),
]
