from django.urls import path

from apps.policies.views import exceptions, installing, modules, reading, rules

app_name = "policies"

urlpatterns = [
    path("policies/", reading.policy_list, name="list"),
    path("policies/scan/", reading.scan, name="scan"),
    path("policies/new/", rules.create, name="create"),
    path("policies/<int:pk>/", reading.detail, name="detail"),
    path("policies/<int:pk>/edit/", rules.edit, name="edit"),
    path("policies/<int:pk>/delete/", rules.delete, name="delete"),
    path("policies/<int:pk>/modes/", rules.modes, name="modes"),
    path("policies/<int:pk>/install/", installing.install, name="install"),
    path("policies/<int:pk>/installations/<int:installation>/remove/", installing.uninstall, name="uninstall"),
    path("policies/<int:pk>/exceptions/new/", exceptions.grant, name="grant"),
    path("policies/exceptions/<int:pk>/revoke/", exceptions.revoke, name="revoke"),
    path("policies/modules/new/", modules.create, name="create_module"),
    path("policies/modules/<int:pk>/upgrade/", modules.upgrade, name="upgrade_module"),
    path("policies/modules/<int:pk>/delete/", modules.delete, name="delete_module"),
]
