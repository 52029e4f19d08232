from django.urls import path

from apps.versions.views import cell, grid, rules

app_name = "versions"

urlpatterns = [
    path("versions/", grid.grid, name="grid"),
    path("versions/bump/", grid.bump, name="bump"),
    path("versions/check/", grid.check, name="check"),
    path("versions/<int:pk>/", cell.detail, name="cell"),
    path("versions/<int:pk>/skip/", cell.skip, name="skip"),
    path("versions/<int:pk>/skips/<int:skip>/remove/", cell.unskip, name="unskip"),
    path("versions/rules/", rules.rule_list, name="rules"),
    path("versions/rules/new/", rules.create, name="create_rule"),
    path("versions/rules/<int:pk>/remove/", rules.remove, name="remove_rule"),
]
