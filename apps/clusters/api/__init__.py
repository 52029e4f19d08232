"""Routes for environments, clusters and instances."""

from django.urls import path

from apps.clusters.api import clusters, credentials, environments, gates, instances, nodes, pinning, sign_in, write_back

urlpatterns = [
    path("environments/", environments.Environments.as_view()),
    # A cluster's file may name its environment with any text, slashes included.
    path("environments/<path:name>/gates/", gates.EnvironmentGates.as_view()),
    path("environments/<path:name>/", environments.OneEnvironment.as_view()),
    path("clusters/", clusters.Clusters.as_view()),
    path("clusters/<str:name>/", clusters.OneCluster.as_view()),
    path("clusters/<str:name>/forget/", clusters.Forget.as_view()),
    path("clusters/<str:name>/environment/", clusters.ClusterEnvironment.as_view()),
    path("clusters/<str:name>/nodes/", clusters.Nodes.as_view()),
    path("clusters/<str:name>/nodes/live/", nodes.LiveNodes.as_view()),
    path("clusters/<str:name>/nodes/check/", nodes.NodeCheck.as_view()),
    path("clusters/<str:name>/k0sctl/", nodes.K0sctl.as_view()),
    path("clusters/<str:name>/sign-in/", sign_in.SignIn.as_view()),
    path("clusters/<str:name>/sign-in/<str:provider>/", sign_in.File.as_view()),
    path("clusters/<str:name>/sign-in/<str:provider>/delivery/", sign_in.Delivery.as_view()),
    path("clusters/<str:name>/credentials/", credentials.Credentials.as_view()),
    path("clusters/<str:name>/credentials/test/", credentials.ConnectionTest.as_view()),
    path("clusters/<str:name>/instances/", instances.ClusterInstances.as_view()),
    path("clusters/<str:name>/instances/<str:instance>/", instances.OneInstance.as_view()),
    path("clusters/<str:name>/instances/<str:instance>/overrides/<str:variable>/", instances.OneOverride.as_view()),
    path("clusters/<str:name>/window/", gates.ClusterWindow.as_view()),
    path("clusters/<str:name>/window/accept-timezone/", gates.AcceptTimezone.as_view()),
    path("clusters/<str:name>/pin/", pinning.Pin.as_view()),
    path("clusters/<str:name>/hotfix/", pinning.Hotfix.as_view()),
    path("clusters/<str:name>/hotfix/<path:path>", pinning.HotfixFile.as_view()),
    path("instances/", instances.Instances.as_view()),
    path("kubeconfig/contexts/", credentials.Contexts.as_view()),
    path("projects/<str:name>/overrides/", write_back.Overrides.as_view()),
    path("projects/<str:name>/overrides/patch/", write_back.Patch.as_view()),
    path("projects/<str:name>/overrides/push/", write_back.Push.as_view()),
]
