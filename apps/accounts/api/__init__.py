"""Routes for users, grants and tokens."""

from django.urls import path

from apps.accounts.api import endpoints

urlpatterns = [
    path("me/", endpoints.Me.as_view()),
    path("me/password/", endpoints.MyPassword.as_view()),
    path("users/", endpoints.Users.as_view()),
    path("users/<str:username>/", endpoints.OneUser.as_view()),
    path("grants/", endpoints.Grants.as_view()),
    path("grants/<int:id>/", endpoints.OneGrant.as_view()),
    path("tokens/", endpoints.Tokens.as_view()),
    path("tokens/<int:id>/", endpoints.OneToken.as_view()),
]
