"""Routes for versions, bumps, skips and the rules that bump by themselves."""

from django.urls import path

from apps.versions.api import cells, rules

urlpatterns = [
    path("versions/", cells.Cells.as_view()),
    path("versions/bump/", cells.Bump.as_view()),
    path("versions/check/", cells.CheckNow.as_view()),
    path("versions/<int:id>/", cells.OneCell.as_view()),
    path("versions/<int:id>/skip/", rules.SkipVersion.as_view()),
    path("skips/", rules.Skips.as_view()),
    path("skips/<int:id>/", rules.OneSkip.as_view()),
    path("bump-rules/", rules.Rules.as_view()),
    path("bump-rules/<int:id>/", rules.OneRule.as_view()),
]
