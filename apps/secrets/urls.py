from django.urls import path

from apps.secrets.views import grid

app_name = "secrets"

urlpatterns = [
    path("secrets/", grid.secret_list, name="list"),
    path("secrets/refresh/", grid.refresh, name="refresh"),
    path("secrets/<project>/<path:name>/", grid.secret_detail, name="detail"),
]
