"""Routes for policies, modules, exceptions and scans."""

from django.urls import path

from apps.policies.api import exceptions, findings, modules, policies

urlpatterns = [
    path("policies/", policies.Policies.as_view()),
    path("policies/<str:name>/", policies.OnePolicy.as_view()),
    path("policies/<str:name>/modes/", policies.PolicyModes.as_view()),
    path("policies/<str:name>/installations/<str:cluster>/", policies.OneRuleInstallation.as_view()),
    path("policy-pack/", policies.Pack.as_view()),
    path("policy-trials/", policies.Trials.as_view()),
    path("policy-modules/", modules.Modules.as_view()),
    path("policy-modules/<str:name>/", modules.OneModule.as_view()),
    path("policy-modules/<str:name>/code/", modules.Code.as_view()),
    path("policy-modules/<str:name>/installations/", modules.Installations.as_view()),
    path("policy-modules/<str:name>/installations/<str:cluster>/", modules.OneModuleInstallation.as_view()),
    path("policy-exceptions/", exceptions.Exceptions.as_view()),
    path("policy-exceptions/<int:id>/", exceptions.OneException.as_view()),
    path("policy-findings/", findings.Findings.as_view()),
    path("policy-scans/", findings.Scans.as_view()),
]
